"""OpenPCDet's YAML for a PointPillar model, read and written."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import groupby, product
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from pitsight.errors import InputError
from pitsight.items import checked_label
from pitsight.lidar.pointpillars_spec import Anchor, PointPillarsSpec, Widths
from pitsight.settings import layered, parse, read_config

BASE = "_BASE_CONFIG_"
MOST_CELLS = 2048
REQUIRED: dict[str, dict[str, Any]] = {
    "VFE": {"NAME": "PillarVFE", "USE_NORM": True},
    "MAP_TO_BEV": {"NAME": "PointPillarScatter"},
    "BACKBONE_2D": {"NAME": "BaseBEVBackbone"},
    "DENSE_HEAD": {"NAME": "AnchorHeadSingle", "USE_DIRECTION_CLASSIFIER": True, "NUM_DIR_BINS": 2},
}
BACKBONE_KEYS = {
    "layers": "LAYER_NUMS",
    "strides": "LAYER_STRIDES",
    "filters": "NUM_FILTERS",
    "upsample_strides": "UPSAMPLE_STRIDES",
    "upsampled": "NUM_UPSAMPLE_FILTERS",
}
OPTIMIZATION = {
    "BATCH_SIZE_PER_GPU": 2, "NUM_EPOCHS": 80, "OPTIMIZER": "adam_onecycle", "LR": 0.003,
    "WEIGHT_DECAY": 0.01, "MOMENTUM": 0.9, "MOMS": [0.95, 0.85], "PCT_START": 0.4, "DIV_FACTOR": 10,
    "DECAY_STEP_LIST": [35, 45], "LR_DECAY": 0.1, "LR_CLIP": 1e-7, "LR_WARMUP": False,
    "WARMUP_EPOCH": 1, "GRAD_NORM_CLIP": 10,
}  # fmt: skip


@dataclass(frozen=True)
class Described:
    classes: list[str]
    spec: PointPillarsSpec
    widths: Widths
    threshold: float


def read_model_config(path: Path) -> Described:
    try:
        return _described(_with_bases(read_config(path), path), path)
    except KeyError as error:
        raise InputError(
            f"{path} has no {error.args[0]}; give the config that the model was trained with."
        ) from None
    except (
        TypeError,
        ValueError,
        AttributeError,
        IndexError,
        StopIteration,
        ArithmeticError,
        ValidationError,
    ) as error:
        raise InputError(
            f"{path} has a value of the wrong kind for an OpenPCDet PointPillar config."
        ) from error


def _with_bases(values: Mapping[str, Any], path: Path) -> dict[str, Any]:
    """OpenPCDet counts a base's path from its tools folder, which lies somewhere above the config."""

    def merged(section: Mapping[str, Any]) -> dict[str, Any]:
        if BASE not in section:
            return dict(section)
        places = [
            *(folder / section[BASE] for folder in path.resolve().parents),
            path.with_name(Path(section[BASE]).name),
        ]
        base = next((place for place in places if place.is_file()), None)
        if base is None:
            raise InputError(f"{path} builds on {section[BASE]}; put that file beside it.")
        return layered(read_config(base), section)

    return {
        key: merged(value) if isinstance(value, Mapping) else value for key, value in merged(values).items()
    }


def _described(config: Mapping[str, Any], path: Path) -> Described:
    data, model, classes = (
        config["DATA_CONFIG"],
        config["MODEL"],
        [checked_label(str(name)) for name in config["CLASS_NAMES"]],
    )

    def require(what: str, found: object, *usable: object) -> None:
        if found not in usable:
            raise InputError(
                f"{path} has {what} {found!r}; only {' or '.join(map(repr, usable))} can be imported."
            )

    require("MODEL.NAME", model["NAME"], "PointPillar")
    for section, values in REQUIRED.items():
        for key, value in values.items():
            require(f"{section}.{key}", model[section][key], value)
    head, encoder, after = model["DENSE_HEAD"], model["VFE"], model["POST_PROCESSING"]
    features = data["POINT_FEATURE_ENCODING"]["used_feature_list"]
    require("used_feature_list", features, ["x", "y", "z"], ["x", "y", "z", "intensity"])
    require("BOX_CODER", head["TARGET_ASSIGNER_CONFIG"]["BOX_CODER"], "ResidualCoder")
    require("SHIFT_COOR", data.get("SHIFT_COOR"), None)
    window, generators = data["POINT_CLOUD_RANGE"], head["ANCHOR_GENERATOR_CONFIG"]
    voxels = next(step for step in data["DATA_PROCESSOR"] if step["NAME"] == "transform_points_to_voxels")
    if (
        abs(voxels["VOXEL_SIZE"][2] - (window[5] - window[2])) > 1e-3
        and round((window[5] - window[2]) / voxels["VOXEL_SIZE"][2]) != 1
    ):
        raise InputError(
            f"{path} has voxels that do not span the heights of POINT_CLOUD_RANGE, so they are no pillars."
        )
    backbone = {ours: model["BACKBONE_2D"][theirs] for ours, theirs in BACKBONE_KEYS.items()}
    widths = parse(Widths, {"pillar": encoder["NUM_FILTERS"], **backbone})
    require("feature_map_stride", {one["feature_map_stride"] for one in generators}, {widths.head_stride})
    require(
        "anchor_bottom_heights in the number of",
        {len(one["anchor_bottom_heights"]) for one in generators},
        {1},
    )
    require("anchors for", sorted(str(one["class_name"]) for one in generators), sorted(classes))
    overlap = after["NMS_CONFIG"]["NMS_THRESH"]
    spec = PointPillarsSpec(
        range_m=max(map(abs, [*window[:2], *window[3:5]])),
        low_m=window[:3],
        # OpenPCDet rounds the heights to whole voxels.
        high_m=(*window[3:5], window[2] + voxels["VOXEL_SIZE"][2]),
        pillar_m=voxels["VOXEL_SIZE"][:2],
        points_per_pillar=voxels["MAX_POINTS_PER_VOXEL"],
        anchors=[
            Anchor(
                label=classes.index(str(one["class_name"])),
                box=(one["anchor_bottom_heights"][0] + size[2] / 2, *size, yaw),
            )
            for one in generators
            for size, yaw in product(one["anchor_sizes"], one["anchor_rotations"])
        ],
        head_stride=widths.head_stride,
        anchors_centred=generators[0].get("align_center", False),
        direction_offset=head["DIR_OFFSET"],
        direction_limit=head["DIR_LIMIT_OFFSET"],
        uses_position=encoder["USE_ABSLOTE_XYZ"],
        uses_intensity=len(features) == 4,
        uses_distance=encoder["WITH_DISTANCE"],
        same_class_iou=overlap,
        other_class_iou=1.0 if after["NMS_CONFIG"]["MULTI_CLASSES_NMS"] else overlap,
        is_tiled=False,
    )
    stride = math.prod(widths.strides)
    if any(cells % stride or not 0 < cells <= MOST_CELLS for cells in spec.cells):
        raise InputError(
            f"{path} gives {spec.cells} pillars; each must be a multiple of {stride}, up to {MOST_CELLS}."
        )
    return Described(classes, spec, widths, float(after["SCORE_THRESH"]))


def training_config(
    spec: PointPillarsSpec,
    widths: Widths,
    classes: list[str],
    data_path: str,
    train: str = "train",
    test: str = "val",
    threshold: float = 0.1,
) -> dict[str, Any]:
    """For a dataset as `pitsight export` writes it."""
    features = ["x", "y", "z", *["intensity"] * spec.uses_intensity]
    voxels = {
        "NAME": "transform_points_to_voxels",
        "VOXEL_SIZE": [*spec.pillar_m, spec.high_m[2] - spec.low_m[2]],
        "MAX_POINTS_PER_VOXEL": spec.points_per_pillar,
        "MAX_NUMBER_OF_VOXELS": {"train": 60_000, "test": 100_000},
    }
    augmentations = [
        {"NAME": "random_world_flip", "ALONG_AXIS_LIST": ["x"]},
        {"NAME": "random_world_scaling", "WORLD_SCALE_RANGE": [0.95, 1.05]},
    ]
    data = {
        "DATASET": "CustomDataset",
        "DATA_PATH": data_path,
        "POINT_CLOUD_RANGE": [*spec.low_m, *spec.high_m],
        # Its evaluation knows only KITTI's classes.
        "MAP_CLASS_TO_KITTI": {
            name: "Pedestrian" if name.lower() in ("person", "pedestrian") else "Car" for name in classes
        },
        "DATA_SPLIT": {"train": train, "test": test},
        "INFO_PATH": {"train": [f"custom_infos_{train}.pkl"], "test": [f"custom_infos_{test}.pkl"]},
        "POINT_FEATURE_ENCODING": {
            "encoding_type": "absolute_coordinates_encoding",
            "used_feature_list": features,
            "src_feature_list": [*features],
        },
        "DATA_AUGMENTOR": {"DISABLE_AUG_LIST": ["placeholder"], "AUG_CONFIG_LIST": augmentations},
        "DATA_PROCESSOR": [
            {"NAME": "mask_points_and_boxes_outside_range", "REMOVE_OUTSIDE_BOXES": True},
            {"NAME": "shuffle_points", "SHUFFLE_ENABLED": {"train": True, "test": False}},
            voxels,
        ],
    }
    return {
        "CLASS_NAMES": classes,
        "DATA_CONFIG": data,
        "MODEL": _model(spec, widths, classes, threshold),
        "OPTIMIZATION": OPTIMIZATION,
    }


def _model(spec: PointPillarsSpec, widths: Widths, classes: list[str], threshold: float) -> dict[str, Any]:
    generators = []
    for label, anchors in groupby(spec.anchors, lambda anchor: anchor.label):
        boxes = [anchor.box for anchor in anchors]
        generators.append(
            {
                "class_name": classes[label],
                "anchor_sizes": [list(size) for size in dict.fromkeys(box[1:4] for box in boxes)],
                "anchor_rotations": list(dict.fromkeys(box[4] for box in boxes)),
                "anchor_bottom_heights": [round(boxes[0][0] - boxes[0][3] / 2, 6)],
                "align_center": spec.anchors_centred,
                "feature_map_stride": spec.head_stride,
                "matched_threshold": 0.5,
                "unmatched_threshold": 0.35,
            }
        )
    whole = {
        key: [int(value) if value >= 1 else value for value in values]
        for key, values in widths.model_dump().items()
    }
    head = {
        "CLASS_AGNOSTIC": False,
        "DIR_OFFSET": spec.direction_offset,
        "DIR_LIMIT_OFFSET": spec.direction_limit,
        "ANCHOR_GENERATOR_CONFIG": generators,
        "TARGET_ASSIGNER_CONFIG": {
            "NAME": "AxisAlignedTargetAssigner",
            "POS_FRACTION": -1.0,
            "SAMPLE_SIZE": 512,
            "NORM_BY_NUM_EXAMPLES": False,
            "MATCH_HEIGHT": False,
            "BOX_CODER": "ResidualCoder",
        },
        "LOSS_CONFIG": {
            "LOSS_WEIGHTS": {
                "cls_weight": 1.0,
                "loc_weight": 2.0,
                "dir_weight": 0.2,
                "code_weights": [1.0] * 7,
            }
        },
    }
    suppression = {
        "MULTI_CLASSES_NMS": False,
        "NMS_TYPE": "nms_gpu",
        "NMS_THRESH": spec.same_class_iou,
        "NMS_PRE_MAXSIZE": 4096,
        "NMS_POST_MAXSIZE": 500,
    }
    own = {
        "VFE": {
            "WITH_DISTANCE": spec.uses_distance,
            "USE_ABSLOTE_XYZ": spec.uses_position,
            "NUM_FILTERS": whole["pillar"],
        },
        "MAP_TO_BEV": {"NUM_BEV_FEATURES": widths.pillar[-1]},
        "BACKBONE_2D": {theirs: whole[ours] for ours, theirs in BACKBONE_KEYS.items()},
        "DENSE_HEAD": head,
        "POST_PROCESSING": {
            "RECALL_THRESH_LIST": [0.3, 0.5, 0.7],
            "SCORE_THRESH": threshold,
            "OUTPUT_RAW_SCORE": False,
            "EVAL_METRIC": "kitti",
            "NMS_CONFIG": suppression,
        },
    }
    return {"NAME": "PointPillar", **layered(REQUIRED, own)}
