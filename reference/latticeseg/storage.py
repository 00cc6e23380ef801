"""Config files (TOML) and saved class models (JSON). Both carry a format version."""

import dataclasses
import difflib
import json
import tomllib
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import tomli_w

from latticeseg._support.errors import LatticesegError
from latticeseg._support.files import PathLike, write_text
from latticeseg.classes.anchored import AnchoredModel, Origin, anchored
from latticeseg.lattice.colours import Colours
from latticeseg.lattice.model import ClassModel
from latticeseg.params import MAX_CLASSES, OPTIONS, PRESETS, Params
from latticeseg.picture.picture import MAX_CHANNELS, MAX_PIXELS
from latticeseg.picture.scale import DEPTHS, KINDS, Scale
from latticeseg.picture.shading import GAIN_BITS, GAIN_FRACTION, KnownScene, Shading, cell_of, grid_shape

FORMAT_VERSION = 2
_CONFIG_MEGABYTES, _MODEL_MEGABYTES = 1, 64
_COLOUR_KEYS = ["share", "mean", "covariance"]
_MOST_COLOURS = 64
_CORE_TABLE, _CORE_KEYS = "verilog", ("prefix", "size", "model")

Content = TypeVar("Content")


def load_config(path: PathLike, overrides: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """A config file's validated options, with its `preset` if it names one, under `overrides`."""
    version, config = load_document(path, "TOML config", tomllib.loads, _config)
    overrides = dict(overrides or {})
    # Version 1 wrote 0 for auto, and the two differ where no lattice runs.
    if version == 1 and config.get("regularize") == 0 and not Params.create(**config | overrides).has_lattice:
        del config["regularize"]
    # It also spelt the paper's preset out, and that has since gained these two.
    paper = PRESETS["paper"]
    if version == 1 and all(config.get(name) == paper[name] for name in ("weights", "update", "variance")):
        config = {name: paper[name] for name in ("robust", "shading")} | config
    return config | overrides


def load_core_table(path: PathLike) -> dict[str, Any]:
    """The prefix, the size and the class model's path, as far as a core's config gives them."""
    table = load_document(path, "TOML config", tomllib.loads, _core_table)
    return table | ({"model": Path(path).parent / table["model"]} if "model" in table else {})


def save_config(path: PathLike, params: Params, **tables: dict[str, Any]) -> None:
    """Write the options that rebuild `params`, and then any commands' own tables."""
    write_text(path, tomli_w.dumps({"version": FORMAT_VERSION} | params.given() | tables))


def load_model(path: PathLike) -> AnchoredModel:
    """A saved class model, whose classes keep the file's order."""
    return load_document(path, "JSON class model", _parse_json, _model, _MODEL_MEGABYTES)


def save_model(path: PathLike, model: ClassModel) -> None:
    write_text(path, model_text(model))


def model_text(model: ClassModel) -> str:
    """A class to a line, for editing."""
    model = anchored(model)
    classes = ",\n    ".join(_json(_class_table(model, k)) for k in range(model.classes))
    tables = {"scale": dataclasses.asdict(model.scale)}
    if model.shading is not None:
        tables["shading"] = _shading_table(model.shading)
    if (origin := model.origin) is not None and origin.seal == model.seal:
        tables["origin"] = {name: np.asarray(value).tolist() for name, value in vars(origin).items()}
    rest = ",\n".join(f'  "{key}": {_json(table)}' for key, table in tables.items())
    return f'{{\n  "version": {FORMAT_VERSION},\n  "classes": [\n    {classes}\n  ],\n{rest}\n}}\n'


def _class_table(model: ClassModel, k: int) -> dict[str, Any]:
    table: dict[str, Any] = {} if model.labels is None else {"label": model.labels[k]}
    if model.names and model.names[k]:
        table["name"] = model.names[k]
    if model.colours is None:
        return table | {"mean": model.means[k].tolist(), "variance": model.variances[k].tolist()}
    own = model.colours.of_class(k)
    rows = zip(own.shares.tolist(), own.means.tolist(), own.covariances.tolist(), strict=True)
    return table | {"colours": [dict(zip(_COLOUR_KEYS, row, strict=True)) for row in rows]}


def _json(table: dict[str, Any]) -> str:
    """Names stay readable in any script. Half a surrogate pair has no UTF-8, so it stays an escape."""
    return json.dumps(table, ensure_ascii=False).encode(errors="backslashreplace").decode()


def _shading_table(shading: Shading) -> dict[str, Any]:
    grids = {"grounds": shading.grounds.tolist(), "gains": shading.gains.tolist()}
    scene = shading.scene and vars(shading.scene) | {"contrasts": shading.scene.contrasts.tolist()}
    return {"shape": shading.shape, "level": shading.level, "scene": scene, **grids}


def load_document(
    path: PathLike,
    noun: str,
    parse: Callable[[str], Any],
    interpret: Callable[[dict[str, Any]], Content],
    megabytes: int = _CONFIG_MEGABYTES,
) -> Content:
    try:
        with Path(path).open("rb") as file:
            raw = file.read((megabytes << 20) + 1)
        if len(raw) > megabytes << 20:
            raise ValueError(f"it is over {megabytes} MB")
        content = parse(raw.decode("utf-8-sig"))
        if not isinstance(content, dict):
            raise ValueError("it holds no table of keys")
        version = content.setdefault("version", FORMAT_VERSION)
        if version not in range(1, FORMAT_VERSION + 1) or isinstance(version, bool):
            remedy = (
                "a newer file needs a newer latticeseg"
                if type(version) is int
                else "write it as a plain number"
            )
            raise LatticesegError(
                f"version must be a number up to {FORMAT_VERSION}, not {version!r}; {remedy}"
            )
        return interpret(content)
    except OSError as error:
        raise LatticesegError(f"cannot read {path}: {error.strerror}; check the path") from None
    except LatticesegError as error:
        raise LatticesegError(f"{path}: {error}") from None
    except UnicodeDecodeError:
        raise LatticesegError(f"{path} is not UTF-8 text; save the {noun} as UTF-8") from None
    except (ValueError, OverflowError, RecursionError) as error:
        raise LatticesegError(f"{path} is not a {noun}: {error}; correct the file") from None


def _parse_json(text: str) -> Any:
    return json.loads(text, object_pairs_hook=_unique)


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    table: dict[str, Any] = {}
    for key, value in pairs:
        if key in table:
            raise LatticesegError(f"{key!r} is given twice; keep one")
        table[key] = value
    return table


def check_keys(table: Any, what: str, known: Collection[str], needed: Collection[str] = ()) -> None:
    if not isinstance(table, dict):
        raise LatticesegError(f"{what} must be a table with the keys {', '.join(known)}")
    for key in table:
        if key not in known:
            (closest,) = difflib.get_close_matches(key.lower(), known, n=1, cutoff=0)
            raise LatticesegError(f"unknown key {key!r} in {what}; the closest is {closest!r}")
    for key in needed:
        if key not in table:
            raise LatticesegError(f"{what} lacks {key!r}; add it")


def _core_table(content: dict[str, Any]) -> dict[str, Any]:
    table = content.get(_CORE_TABLE, {})
    check_keys(table, f"[{_CORE_TABLE}]", _CORE_KEYS)
    for key, value in table.items():
        if not isinstance(value, str):
            raise LatticesegError(f"{key} in [{_CORE_TABLE}] must be a string, not {value!r:.40}")
    return table


def _config(content: dict[str, Any]) -> tuple[int, dict[str, Any]]:
    tables = [key for key, value in content.items() if isinstance(value, dict)]
    for key in tables:
        if key != _CORE_TABLE:
            raise LatticesegError(f"{key!r} is a table; put every option at the top level")
    config = _unique([(key.replace("-", "_"), value) for key, value in content.items() if key not in tables])
    check_keys(config, "the config", ["version", "preset", *OPTIONS])
    version = config.pop("version")
    Params.create(**config)
    return version, config


def _model(content: dict[str, Any]) -> AnchoredModel:
    check_keys(content, "the model", ["version", "classes", "scale", "shading", "origin"], ["classes"])
    scale, classes = _scale(content.get("scale", {})), content["classes"]
    if not isinstance(classes, list) or not 2 <= len(classes) <= MAX_CLASSES:
        raise LatticesegError(f"'classes' must list from 2 to {MAX_CLASSES} classes")
    parts = [_class(entry, f"class {k}", scale.top) for k, entry in enumerate(classes)]
    channels = parts[0].channels
    for k, part in enumerate(parts):
        if part.channels != channels:
            raise LatticesegError(f"class {k} needs a mean and a variance for {channels} channel(s)")
    many = any(part.colours is not None for part in parts)
    labels = tuple(entry.get("label", k) for k, entry in enumerate(classes))
    if not all(type(label) is int and 0 <= label < 2**32 for label in labels) or len(set(labels)) < len(
        labels
    ):
        raise LatticesegError(f"each class needs its own whole label from 0, not {labels!r:.80}")
    shading = _shading(content["shading"], channels, scale.top) if "shading" in content else None
    names = tuple(_name(entry.get("name")) for entry in classes)
    model = AnchoredModel(
        np.vstack([part.means for part in parts]),
        np.vstack([part.variances for part in parts]),
        scale,
        labels=labels if any("label" in entry for entry in classes) else None,
        colours=Colours.joined([part.all_colours() for part in parts]) if many else None,
        shading=shading,
        names=names if any(names) else None,
    )
    return (
        dataclasses.replace(model, origin=_origin(content["origin"], model)) if "origin" in content else model
    )


def _class(entry: Any, title: str, top: int) -> ClassModel:
    """The model of one class alone."""
    own = ["colours"] if isinstance(entry, dict) and "colours" in entry else ["mean", "variance"]
    check_keys(entry, title, [*own, "name", "label"], own)
    if "colours" in entry:
        return ClassModel.of_colours(_colours(entry["colours"], title, top))
    mean = _numbers(entry["mean"], f"{title}'s mean", -0.5, top + 1)
    variance = _numbers(entry["variance"], f"{title}'s variance", 1e-12, 1e12)
    if len(variance) not in (1, len(mean)):
        raise LatticesegError(f"{title} needs a mean and a variance for {len(mean)} channel(s)")
    return ClassModel(mean[None], np.resize(variance, (1, len(mean))))


def _colours(tables: Any, title: str, top: int) -> Colours:
    if not isinstance(tables, list) or not 1 <= len(tables) <= _MOST_COLOURS:
        raise LatticesegError(f"{title} must list from 1 to {_MOST_COLOURS} colours")
    for table in tables:
        check_keys(table, f"a colour of {title}", _COLOUR_KEYS, _COLOUR_KEYS)
    count, channels = len(tables), len(_numbers(tables[0]["mean"], f"{title}'s mean", -0.5, top + 1))
    shares, means, covariances = (
        _matrix([table[key] for table in tables], f"{key} of {title}", shape, low, high)
        for key, shape, low, high in (
            ("share", (count,), 1e-30, 1),
            ("mean", (count, channels), -0.5, top + 1),
            ("covariance", (count, channels, channels), -1e12, 1e12),
        )
    )
    if not (np.linalg.eigvalsh(covariances) > 1e-14 * covariances.max(initial=1)).all():
        raise LatticesegError(f"a covariance of {title} is not positive definite; restore the saved value")
    return Colours(np.zeros(count, np.intp), shares, means, covariances)


def _name(value: Any) -> str:
    """Version 1 took any value as a name."""
    return value if isinstance(value, str) else "" if value is None else json.dumps(value)


def _origin(table: Any, model: AnchoredModel) -> Origin | None:
    keys = ["means", "variances", "seal"]
    check_keys(table, "the origin", keys, keys)
    if table["seal"] != model.seal:
        return None
    means, variances = (
        _matrix(table[key], f"origin's {key}", (model.classes, model.channels), low, 1e12)
        for key, low in (("means", -1e12), ("variances", 0))
    )
    return Origin(means, variances, model.seal)


def _shading(table: Any, channels: int, top: int) -> Shading:
    keys = ["shape", "level", "scene", "grounds", "gains"]
    check_keys(table, "the shading", keys, keys)
    height, width = (
        _matrix([table["shape"]], "shading's shape", (1, 2), 1, MAX_PIXELS)[0].astype(int).tolist()
    )
    nodes = grid_shape((height, width), cell_of((height, width)))
    grounds = _matrix(table["grounds"], "shading's grounds", nodes, 0, top)
    gains = _matrix(table["gains"], "shading's gains", nodes, 0, 2 ** (GAIN_BITS - GAIN_FRACTION))
    shading = Shading.rounded(
        (height, width),
        grounds,
        gains,
        _matrix([[table["level"]]], "shading's level", (1, 1), 0, top).item(),
        top,
    )
    if (scene := table["scene"]) is None:
        return shading
    check_keys(scene, "the shading's scene", ["contrasts", "start", "lit"], ["contrasts", "start", "lit"])
    kinds = len(scene["contrasts"]) if isinstance(scene["contrasts"], list) else 0
    if (
        scene["start"] not in ("local", "slope")
        or not isinstance(scene["lit"], bool)
        or not 2 <= kinds <= MAX_CLASSES
    ):
        raise LatticesegError("the shading's scene is damaged; restore the saved value")
    contrasts = _matrix(scene["contrasts"], "shading's contrasts", (kinds, channels), -10 * top, 10 * top)
    return dataclasses.replace(shading, scene=KnownScene(contrasts, scene["start"], scene["lit"]))


def _matrix(rows: Any, key: str, shape: tuple[int, ...], low: float, high: float) -> np.ndarray:
    values = np.array(rows, object)
    if values.shape != shape or not all(_is_number(value, low, high) for value in values.flat):
        raise LatticesegError(f"the {key} is damaged; restore the saved value")
    return values.astype(float)


def _is_number(value: Any, low: float, high: float) -> bool:
    return type(value) in (int, float) and low <= value <= high


def _numbers(value: Any, what: str, low: float, high: float) -> np.ndarray:
    items = value if isinstance(value, list) else [value]
    if not 1 <= len(items) <= MAX_CHANNELS or not all(_is_number(item, low, high) for item in items):
        raise LatticesegError(f"{what} must be numbers from {max(low, 0):g} to {high:g}, not {value!r:.80}")
    return np.array(items, np.float64)


def _scale(table: Any) -> Scale:
    check_keys(table, "the scale", [field.name for field in dataclasses.fields(Scale)])
    scale = Scale(**table)
    legal = {
        "offset": _is_number(scale.offset, -1e300, 1e300),
        "step": _is_number(scale.step, 1e-300, 1e300),
        "bits": scale.bits in DEPTHS,
        "resolution": _is_number(scale.resolution, 1e-6, 4096),
        "kind": scale.kind in KINDS,
        "white": _is_number(scale.white, 1e-300, 1e300),
    }
    for key, is_legal in legal.items():
        if not is_legal:
            raise LatticesegError(f"the scale's {key} cannot be {table[key]!r:.80}; restore the saved value")
    scale = dataclasses.replace(scale, bits=int(scale.bits))
    if "kind" not in table and scale.end > 256:
        return dataclasses.replace(scale, kind="integer", white=table.get("white", scale.end))
    return scale
