"""How a deployment's own NATS server is reached."""

from msgspec import Struct


class NatsSettings(Struct, frozen=True, kw_only=True):
    # Where `serve` and `node` listen, as "0.0.0.0:4222". Unset, it is a loopback port that the home keeps.
    listen: str | None = None
    # The `host:port` that others connect to, with commas for a cluster's nodes. Unset, it is `listen`.
    address: str | None = None
    # With both of these PEM files, the server speaks TLS only.
    certificate: str | None = None
    key: str | None = None
    # The PEM file of certificates to trust, where the system's own do not sign the server's.
    authority: str | None = None

    def __post_init__(self) -> None:
        if (self.certificate is None) != (self.key is None):
            raise ValueError('TLS needs both "certificate" and "key"')
        for place in (self.listen or "x:1", *(self.address or "x:1").split(",")):
            host, _, port = place.rpartition(":")
            if not (host and port.isdecimal() and int(port) < 2**16):
                raise ValueError(f'"{place}" is no address. Write it as host:port')
