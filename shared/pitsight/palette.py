"""One colour per class, the same in exports, plots and reports. Safe for colour-blind readers."""

_COLOURS = [(230, 159, 0), (0, 114, 178), (204, 121, 167), (0, 158, 115), (213, 94, 0), (86, 180, 233)]


def class_rgb(index: int) -> tuple[int, int, int]:
    return _COLOURS[index % len(_COLOURS)]


def class_hex(index: int) -> str:
    return f"#{bytes(class_rgb(index)).hex()}"
