"""Long runs, for every verb: workers, the time limit and Ctrl-C, progress, checkpoints."""

from symlax.runner.checkpoint import Checkpoint
from symlax.runner.deadline import Deadline
from symlax.runner.extras import import_extra
from symlax.runner.files import write_atomically
from symlax.runner.progress import Progress
from symlax.runner.workers import Workers

__all__ = ["Checkpoint", "Deadline", "Progress", "Workers", "import_extra", "write_atomically"]
