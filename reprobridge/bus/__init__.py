"""NATS JetStream: subjects, publishing, history, blobs, the agent runner and the private server."""
