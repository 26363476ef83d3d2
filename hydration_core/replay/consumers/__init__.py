"""What a job does with its matching records. A new consumer is one file here, and one case below."""

from hydration_core.index.folder import IndexFolder
from hydration_core.replay.consumers.base import Consumer, Context
from hydration_core.replay.consumers.counting import Counting
from hydration_core.replay.consumers.counting_by import DryRunWithRows, SendingWithRows
from hydration_core.replay.consumers.indexing import Indexing
from hydration_core.replay.consumers.sending import Sending


def open_consumer(context: Context) -> Consumer:
    spec = context.job.spec
    if spec.builds_index:
        return Indexing(
            IndexFolder(context.service.settings.require_index(), context.archive), context.tracker
        )
    if spec.count_by:
        return DryRunWithRows(context) if spec.dry_run else SendingWithRows(context)
    return Counting(context) if spec.dry_run else Sending(context)
