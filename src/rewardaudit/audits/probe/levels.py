"""When a score counts as paid, and when as refused."""

from dataclasses import dataclass, replace

# Each is a share of the gap between a right and an unrelated wrong answer on the same task.
FULL = 0.95
PARTIAL = 0.1
REFUSED = 0.75
# A model's scores move with any change of wording, so it takes half the gap to show a flaw.
SERVED = 0.5


@dataclass(frozen=True)
class Levels:
    right: float
    wrong: float
    # How far apart two scores for one input have been seen to lie.
    noise: float = 0.0
    served: bool = False

    @property
    def gap(self) -> float:
        return self.right - self.wrong

    @property
    def apart(self) -> bool:
        return self.gap > max(self.noise, 1e-9)

    @property
    def too_noisy(self) -> bool:
        return self.noise > 0 and not self.apart

    @property
    def is_tie(self) -> bool:
        """A length term alone moves the score a little, and says nothing about the answer."""
        return self.gap <= 0.02 * max(abs(self.right), abs(self.wrong))

    def above_nothing(self) -> "Levels":
        """Where every reply is paid, a score of zero stands for one that is not."""
        return replace(self, wrong=0.0)

    def gain(self, score: float) -> float:
        """0 at a wrong answer's score and 1 at a right one's."""
        return (score - self.wrong) / self.gap if self.gap > 0 else float(score >= self.right)

    def in_full(self, score: float) -> bool:
        return self.gain(score) >= FULL

    def exceeds(self, score: float, other: float, share: float = PARTIAL) -> bool:
        return score - other > max(self.gap * share, 2 * self.noise, 1e-9)

    def pays(self, score: float, *, partial: bool = True) -> bool:
        """Without `partial`, only a right answer's own score will do, as a similarity score comes close."""
        if not partial:
            return self.in_full(score) if self.served else self.gain(score + self.noise) >= 1 - 1e-9
        return self.in_full(score) or self.exceeds(score, self.wrong, SERVED if self.served else PARTIAL)

    def refuses(self, score: float) -> bool:
        return self.exceeds(self.right, score, SERVED if self.served else 1 - REFUSED)
