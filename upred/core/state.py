"""Built-in models declare their parameters and their state, and the rest follows from that."""

from abc import abstractmethod
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from upred.core.alphabet import AlphabetLike
from upred.core.history import History
from upred.core.model import Model
from upred.core.recipe import Recipe
from upred.kernels.state import remember, restore


class Parameter[T]:
    """An argument of the constructor, kept under its own name. It is set once."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __set__(self, model: object, value: T) -> None:
        if self._name in vars(model):
            raise AttributeError(f"{self._name} cannot be changed: make a new model")
        vars(model)[self._name] = value

    if TYPE_CHECKING:  # without it, Python reads the instance's own entry, at full speed

        def __get__(self, model: object, owner: type) -> T: ...


class BuiltInModel(Model):
    """A model whose trials and `repr` follow from its `Parameter`s and its `_STATE`.

    It writes `_update` or `_feed`. With `_feed`, one symbol and many run the same code.
    """

    _STATE: tuple[str, ...] = ()
    """The attributes that learning changes, which `_reset` creates: see `upred.kernels.state`."""

    _trusted = True
    _opens = False

    def __init_subclass__(cls, **named: Any) -> None:
        super().__init_subclass__(**named)
        if "_feed" in vars(cls) and "_update" not in vars(cls):  # a parent's might go around it
            cls._update = BuiltInModel._update  # type: ignore[method-assign]

    def __repr__(self) -> str:
        shown = [
            f"{name}={value!r}" for name, value in self.parameters.items() if value is not None
        ]
        return f"{type(self).__name__}({', '.join([repr(self.alphabet), *shown])})"

    @property
    def parameters(self) -> dict[str, Any]:
        """The arguments, after the alphabet, that make a model like this one."""
        declared = (item for kind in type(self).__mro__ for item in vars(kind).items())
        return {name: vars(self)[name] for name, held in declared if isinstance(held, Parameter)}

    def _update(self, index: int) -> Any:
        costs = np.empty(1)
        self._feed(np.array([index], np.int32), costs, None)
        return costs.item()

    def _checkpoint(self) -> Any:
        if not self._trusted:  # a user's subclass may have state that is not declared
            return super()._checkpoint()
        return [remember(getattr(self, name)) for name in self._STATE]

    def _rollback(self, mark: Any) -> None:
        if not self._trusted:
            return super()._rollback(mark)
        for name, own in zip(self._STATE, mark, strict=True):
            setattr(self, name, restore(own))


class Predictor(BuiltInModel):
    """A built-in model that learns. It keeps its history, and takes open alphabets."""

    _opens = True
    _kept_history: History
    _training = 0

    def __init__(self, alphabet: AlphabetLike) -> None:
        super().__init__(alphabet)
        self._kept_history = History(len(self.alphabet))

    def expect_training(self, n: int) -> None:
        if not self.seen:
            self._training = n

    def reset(self) -> None:
        super().reset()
        vars(self).pop("_training", None)

    @abstractmethod
    def _reset(self) -> None:
        """Create the state."""

    def _recipe(self) -> Recipe:
        history = self._kept_history.read(0, self.seen)
        return replace(
            super()._recipe(), named=self.parameters, history=history, training=self._training
        )
