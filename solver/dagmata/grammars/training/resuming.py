"""What a saved model must share with a training, for that to resume from it."""

from dataclasses import asdict

from dagmata.core.errors import InputError
from dagmata.grammars.training.model import Model
from dagmata.grammars.training.preparation import TrainingData
from dagmata.grammars.training.settings import Settings
from dagmata.learning.table import Backbone


def require_same_run(model: Model, data: TrainingData, settings: Settings, cycles: int) -> None:
    """Refuse a model that an unbroken run of this training would not have saved."""
    if model.conventions not in (None, data.conventions):
        raise InputError("cannot resume: the model read its treebank by other conventions")
    if model.fingerprint != data.fingerprint:
        cause = "cannot resume: the model was trained on other trees or another grammar"
        raise InputError(f"{cause}; to go on with more trees, start from it")
    for name, value in asdict(model.settings).items():
        if value != getattr(settings, name):
            raise InputError(f"cannot resume: the model was trained with {name} = {value}")
    if model.cycles_done > cycles:
        raise InputError(f"cannot resume: the model has already had {model.cycles_done} cycles")


def require_same_rules(model: Model, backbone: Backbone) -> None:
    """Refuse a model whose rules are not those that the trees give."""
    if model.latest[0].table.backbone.schemas != backbone.schemas:
        raise InputError("cannot resume: the model's rules are not those of these trees")
