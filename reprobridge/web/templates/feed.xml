<?xml version="1.0" encoding="utf-8"?>
{% set base = visit.site.listening.url or visit.origin %}
{% set page = base ~ (paper_path(paper) if paper else "") %}
<feed xmlns="http://www.w3.org/2005/Atom">
  <id>urn:reprobridge:{{ key(visit.site.challenge, paper) }}</id>
  <title>ReproBridge verdicts: {{ title }}</title>
  <link href="{{ page }}"/>
  <link rel="self" href="{{ page }}/feed.atom"/>
  <author><name>ReproBridge</name></author>
  <updated>{{ verdicts[0].time|instant if verdicts else "1970-01-01T00:00:00Z" }}</updated>
  {% for entry in verdicts %}
  <entry>
    <id>urn:reprobridge:{{ key(visit.site.challenge, entry.paper, entry.claim, entry.time) }}</id>
    <title>{{ entry.verdict }}: {{ entry.text or entry.claim }}</title>
    <link href="{{ base }}{{ claim_path(entry.paper, entry.claim) }}"/>
    <category term="{{ entry.verdict }}"/>
    <updated>{{ entry.time|instant }}</updated>
    <summary>{{ entry.title }}: {{ entry.reason }}</summary>
  </entry>
  {% endfor %}
</feed>
