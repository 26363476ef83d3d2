"""The Celery app. Postgres owns the work and a message only wakes a worker, so messages may be lost or repeated."""

import ssl

from celery import Celery

QUEUE = "hydration"
TASK = "hydration.hour"
URGENT, ORDINARY, YIELDING = 0, 1, 2
# The Redis lists behind the queue, one for each priority.
LISTS = (QUEUE, f"{QUEUE}:{ORDINARY}", f"{QUEUE}:{YIELDING}")


def create_app(redis_url: str) -> Celery:
    app = Celery("hydration", broker=redis_url, set_as_current=False)
    app.conf.update(
        # Named twice more, since another program's CELERY_BROKER_URL would win over `broker`.
        broker_read_url=redis_url,
        broker_write_url=redis_url,
        # Left to itself, Celery takes any certificate.
        broker_use_ssl=redis_url.startswith("rediss://") and {"ssl_cert_reqs": ssl.CERT_REQUIRED},
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        broker_channel_error_retry=True,
        broker_transport_options={
            "priority_steps": [URGENT, ORDINARY, YIELDING],
            "sep": ":",
            "socket_timeout": 10,
            "socket_connect_timeout": 2,
            "socket_keepalive": True,
        },
        task_default_queue=QUEUE,
        task_ignore_result=True,
        task_publish_retry=False,
        # With late acknowledgement a long task would run twice, and one that kills its process for ever.
        task_acks_late=False,
        worker_cancel_long_running_tasks_on_connection_loss=False,
        # A busy worker holds no message that an idle one could take.
        worker_disable_prefetch=True,
        worker_prefetch_multiplier=1,
        worker_enable_prefetch_count_reduction=False,
        worker_send_task_events=True,
        worker_hijack_root_logger=False,
        worker_redirect_stdouts=False,
        worker_proc_alive_timeout=30,
    )
    return app
