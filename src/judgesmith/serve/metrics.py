"""What Prometheus scrapes. No label holds anything that a client chose."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

_SECONDS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300)


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.requests = Counter(
            "judgesmith_requests",
            "Requests; 499 is a client that left.",
            ["path", "status"],
            registry=registry,
        )
        self.seconds = Histogram(
            "judgesmith_request_seconds", "Time to answer.", ["path"], registry=registry, buckets=_SECONDS
        )
        self.judgments = Counter(
            "judgesmith_judgments", "Judgments, as verdict or failure.", ["outcome"], registry=registry
        )
        self.queued = Gauge("judgesmith_queued_rows", "Rows waiting or being judged.", registry=registry)
        self.ready = Gauge("judgesmith_ready", "1 while /health answers 200.", registry=registry)
