import signal

from hypothesis import HealthCheck, settings

# A background job starts with Ctrl-C ignored, and would hand that on to its own children.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
