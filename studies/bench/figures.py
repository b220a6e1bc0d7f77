"""What a benchmark reports."""

from statistics import median, quantiles

from msgspec import Struct


class Figure(Struct):
    """One measure, with a value for each round."""

    name: str
    unit: str
    ours: list[float] = []
    stock: list[float] = []

    @property
    def ratio(self) -> float | None:
        """Ours over stock's: the median over rounds that ran side by side."""
        if not self.stock:
            return None
        return median(ours / stock for ours, stock in zip(self.ours, self.stock, strict=True))


def percentile(values: list[float], rank: int) -> float:
    return quantiles(values, n=100, method="inclusive")[rank - 1]
