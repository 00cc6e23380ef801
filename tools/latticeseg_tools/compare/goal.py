"""What a design must reach, and how figures are printed so that they never seem to contradict it."""

import dataclasses

from latticeseg_tools.output import wording

_MOST_DECIMALS = 12


@dataclasses.dataclass(frozen=True)
class Goal:
    """Either may be None. `max_iou_loss` holds for each true class."""

    min_agreement: float | None = None
    max_iou_loss: float | None = None

    def __bool__(self) -> bool:
        return self.min_agreement is not None or self.max_iou_loss is not None

    def __str__(self) -> str:
        parts = []
        if self.min_agreement is not None:
            parts.append(f"{self.agreement(self.min_agreement)} agreement")
        if self.max_iou_loss is not None:
            parts.append(f"an IoU loss of at most {self.iou_loss(self.max_iou_loss)}")
        return " and ".join(parts)

    def met(self, agreement: float, iou_loss: float | None) -> bool:
        agrees = self.min_agreement is None or agreement >= self.min_agreement
        return agrees and (self.max_iou_loss is None or (iou_loss or 0) <= self.max_iou_loss)

    def agreement(self, share: float | None) -> str:
        text = wording.percent(share)
        if share is None or "." not in text:
            return text
        shown = len(text.partition(".")[2].removesuffix("%"))
        return f"{share:.{_decimals(share, self.min_agreement, shown + 2) - 2}%}"

    def iou_loss(self, loss: float) -> str:
        return f"{loss:z.{_decimals(loss, self.max_iou_loss, 4)}f}".replace("-", "−")


def _decimals(value: float, target: float | None, least: int) -> int:
    """Enough to show on which side of `target` the value lies, or that it is equal."""

    def side(number: float) -> int:
        return 0 if target is None else (number > target) - (number < target)

    enough = (count for count in range(least, _MOST_DECIMALS) if side(round(value, count)) == side(value))
    return next(enough, _MOST_DECIMALS)
