"""The groups of options that say how a model is made, and how it votes."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Any

from nearkin.cli import values
from nearkin.cli.options import open_model, option

if TYPE_CHECKING:
    from nearkin.features import FeatureSettings
    from nearkin.jobs.labelled import Labelled
    from nearkin.jobs.training import Recipe
    from nearkin.model import Model
    from nearkin.selection import Folds

CONDENSING_METHODS = "hart, reduced, wilson, wilson+hart or duplicates"
_TIES = "Rows at equal distance: share, all or first."
_TIE_BREAK = "Classes with equal votes: shrink, lowest or nearest."


def _tuned(names: str, metavar: str, help: str) -> Any:
    return option(names, metavar, help, "Settings (give one, list some, or leave it to be chosen)")


def _fixed(names: str, metavar: str | None, help: str, **more: Any) -> Any:
    return option(names, metavar, help, "More settings", **more)


@dataclass(frozen=True, kw_only=True)
class Distance:
    """The settings that decide which rows are the neighbours."""

    k: Annotated[str | None, _tuned("--k -k", "N", "How many neighbours: 5, 1,3,5 or 1-20.")] = None
    metric: Annotated[
        str | None,
        _tuned("--metric", "NAME", "euclidean, manhattan, cosine, gower, levenshtein..."),
    ] = None
    scale: Annotated[
        str | None, _tuned("--scale", "NAME", "none, standard, minmax, robust or quantile.")
    ] = None
    p: Annotated[float | None, _fixed("--p", "POWER", "The power of the minkowski metric.")] = None
    metric_param: Annotated[
        list[str] | None, _fixed("--metric-param", "NAME=VALUE", "As gamma=0.5, or w=1,2,1.")
    ] = None
    categories: Annotated[
        str, _fixed("--categories", "CODING", "onehot (the default), effect or autoencoder.")
    ] = "onehot"

    def parameters(self) -> dict[str, Any]:
        """Those of `TuningSettings`."""
        metric = values.listed(self.metric, values.metric)
        if self.p is not None and metric not in ("auto", "p") and "minkowski" not in metric:
            raise ValueError(
                f"--p is the power of the minkowski metric, and {self.metric} has none."
            )
        return {
            "n_neighbors": values.listed(self.k, values.ks),
            "metric": metric,
            "scale": values.scale(self.scale),
            "p": 2 if self.p is None else self.p,
            "metric_params": values.metric_params(self.metric_param),
            "encoding": self.categories,
        }

    def fixed(self, command: str, usual_k: int) -> tuple[int, FeatureSettings]:
        """For a command that tunes nothing, and takes the library's default for what is open."""
        from nearkin.selection import TuningSettings

        settings = TuningSettings(**self.parameters())
        if settings.has_grid:
            raise ValueError(f"{command} takes one value each for --k, --metric and --scale.")
        (k,) = settings.given("n_neighbors") or [usual_k]
        (metric,), (scale,) = (settings.given(name) or ["auto"] for name in ("metric", "scale"))
        return k, settings.features(metric, scale)


@dataclass(frozen=True, kw_only=True)
class Learning(Distance):
    """Every setting of a model."""

    weights: Annotated[
        str | None, _tuned("--weights", "NAME", "uniform, distance, rank, triangular...")
    ] = None
    learn: Annotated[
        str | None,
        _tuned("--learn", "NAME", "A learned distance: weights, lda, nca, forest, or none."),
    ] = None
    ties: Annotated[str, _fixed("--ties", "RULE", f"{_TIES} Default: share.")] = "share"
    tie_break: Annotated[str, _fixed("--tie-break", "RULE", f"{_TIE_BREAK} Default: shrink.")] = (
        "shrink"
    )
    class_weight: Annotated[
        list[str] | None, _fixed("--class-weight", "CLASS=N", "Or balanced. May be repeated.")
    ] = None
    cost: Annotated[
        list[str] | None,
        _fixed("--cost", "TRUE:SAID=N", "The cost of one mistake; others cost 1. May be repeated."),
    ] = None
    ensemble: Annotated[str | None, _fixed("--ensemble", "[mlp]", "Blend in a network.")] = None
    algorithm: Annotated[
        str,
        _fixed("--algorithm", "NAME", "auto, brute, kd_tree, ball_tree or cover_tree: only speed."),
    ] = "auto"
    scoring: Annotated[
        str | None,
        _fixed(
            "--scoring", "NAME", "Choose by accuracy, balanced_accuracy, f1, log_loss or brier."
        ),
    ] = None
    calibrate: Annotated[
        float | None,
        _fixed("--calibrate", "[SHARE]", "Withhold rows (0.2 of them), for predict's --coverage."),
    ] = None
    condense: Annotated[
        str | None, _fixed("--condense", "METHOD", f"Keep fewer rows: {CONDENSING_METHODS}.")
    ] = None
    seed: Annotated[int, _fixed("--seed", "N", "For every random choice. Default: 0.", min=0)] = 0

    def recipe(self, rows: Labelled, folds: Folds | None, threads: int | None) -> Recipe:
        """Classes that the options name are looked up in `rows`."""
        from nearkin.jobs.training import Recipe
        from nearkin.selection import TuningSettings
        from nearkin.selection.condensing import Condenser

        named = self.class_weight or self.cost
        classes = {str(label): label for label in rows.labels.unique()} if named else {}
        settings = TuningSettings(
            **self.parameters(),
            weights=values.listed(self.weights, values.weighting),
            learn=values.listed(self.learn, values.learner),
            ties=self.ties,
            tie_break=self.tie_break,
            class_weight=values.class_weight(self.class_weight, classes),
            cost=values.cost(self.cost, classes),
            algorithm=self.algorithm,
            ensemble=self.ensemble,
            cv=folds,
            scoring=self.scoring,
            random_state=self.seed,
        )
        condenser = (
            Condenser(values.condensing(self.condense, "--condense")) if self.condense else None
        )
        return Recipe(settings, self.calibrate, threads, condenser)


def fold_option(names: str, metavar: str | None, help: str, **more: Any) -> Any:
    return option(names, metavar, help, "Holding rows out", **more)


@dataclass(frozen=True, kw_only=True)
class Folding:
    folds: Annotated[int | None, fold_option("--folds", "N", "Stratified folds.", min=2)] = None
    repeats: Annotated[
        int | None, fold_option("--repeats", "N", "Deal the folds this many times.", min=1, max=100)
    ] = None
    time_ordered: Annotated[
        bool,
        fold_option(
            "--time-ordered", None, "The rows are in time order: only the past may answer."
        ),
    ] = False

    def given(self) -> Folds | None:
        from nearkin.selection import Folds

        if not (self.folds or self.repeats or self.time_ordered):
            return None
        return Folds(self.folds or Folds.count, self.repeats or 1, self.time_ordered)


def _revote(names: str, metavar: str, help: str, **more: Any) -> Any:
    return option(names, metavar, help, "Voting otherwise than the model does", **more)


@dataclass(frozen=True, kw_only=True)
class Revoting:
    k: Annotated[int | None, _revote("--k -k", "N", "How many neighbours vote.", min=1)] = None
    weights: Annotated[str | None, _revote("--weights", "NAME", "As for train.")] = None
    ties: Annotated[str | None, _revote("--ties", "RULE", _TIES)] = None
    tie_break: Annotated[str | None, _revote("--tie-break", "RULE", _TIE_BREAK)] = None

    def load(self, path: str) -> Model:
        model = open_model(path)
        if self.k and self.k > len(model):
            raise ValueError(f"--k is {self.k:,}, but {path} has only {len(model):,} rows.")
        given = {
            "n_neighbors" if name == "k" else name: value for name, value in vars(self).items()
        }
        changes = {name: value for name, value in given.items() if value is not None}
        return model.with_vote(replace(model.vote_settings, **changes)) if changes else model
