"""The two small U-Nets that a vehicle runs: one outlines the rock, and one lifts it into depth."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from pitsight.shape.measures import NAMES
from pitsight.shape.shots import LEVEL

HIDDEN = 192


def _convolution(inputs: int, outputs: int, size: int = 3, stride: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, size, stride, (size - 1) // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class _Down(nn.Module):
    def __init__(self, inputs: int, outputs: int, kernel: int) -> None:
        super().__init__()
        self.halve = _convolution(inputs, outputs, stride=2)
        self.residual = nn.Sequential(
            _convolution(outputs, outputs), _convolution(outputs, outputs, kernel)[:2]
        )

    def forward(self, features: Tensor) -> Tensor:
        features = self.halve(features)
        return functional.relu(features + self.residual(features))


class _UNet(nn.Module):
    """Gives maps at twice the resolution of its last level, and numbers for the whole picture."""

    def __init__(self, inputs: int, widths: list[int], ups: int, cells: int, maps: int, numbers: int) -> None:
        super().__init__()
        self.stem = _convolution(inputs, widths[0], 4, 2)
        self.downs = nn.ModuleList(_Down(a, b, 3 if b < 100 else 1) for a, b in pairwise(widths))
        self.summary = nn.Sequential(
            _convolution(widths[-1], 48, 1), nn.Flatten(), nn.Linear(48 * cells**2, HIDDEN), nn.ReLU()
        )
        self.context = nn.Linear(HIDDEN, widths[-1])
        rising = list(pairwise(widths[::-1]))[:ups]
        self.narrow = nn.ModuleList(_convolution(a, b, 1) for a, b in rising)
        self.merge = nn.ModuleList(_convolution(b, b) for _, b in rising)
        self.map_head = nn.Conv2d(rising[-1][1], 4 * maps, 3, padding=1)
        self.number_head = nn.Sequential(
            nn.Linear(HIDDEN + rising[-1][1], HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, numbers)
        )
        for last in (self.map_head, self.number_head[-1]):
            for values in last.parameters():
                nn.init.zeros_(values)

    def forward(self, pictures: Tensor) -> tuple[Tensor, Tensor]:
        levels = [self.stem(pictures)]
        for down in self.downs:
            levels.append(down(levels[-1]))
        summary = self.summary(levels[-1])
        features = levels.pop() + self.context(summary)[..., None, None]
        for narrow, merge in zip(self.narrow, self.merge, strict=True):
            features = merge(levels.pop() + functional.interpolate(narrow(features), scale_factor=2.0))
        pooled = torch.cat([summary, features.mean(dim=(2, 3))], dim=1)
        return functional.pixel_shuffle(self.map_head(features).float(), 2), self.number_head(pooled).float()


class Lifter(nn.Module):
    """From levelled RGBA bytes (N, 128, 128, 4) to what `Lifted.of` takes."""

    def __init__(self) -> None:
        super().__init__()
        self.unet = _UNet(4, [16, 32, 64, 112, 160], 3, 4, 4, 2 * len(NAMES))

    def parts(self, pixels: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """The depths and the logarithms of the measures, each followed by its expected errors."""
        shares = pixels.permute(0, 3, 1, 2) / 255
        cover = shares[:, 3:]
        maps, numbers = self.unet(torch.cat([4 * (shares[:, :3] - LEVEL) * cover, cover], dim=1))
        middle, half = maps[:, :1], 0.7 * functional.softplus(maps[:, 1:2])
        logs, spreads = numbers.chunk(2, dim=1)
        depths = torch.cat([middle - half, middle + half], dim=1)
        return (
            depths,
            0.3 * functional.softplus(maps[:, 2:]) + 0.01,
            0.3 * logs,
            0.15 * torch.exp(spreads / 2),
        )

    def forward(self, pixels: Tensor) -> Tensor:
        return torch.cat([part.flatten(1) for part in self.parts(pixels)], dim=1)


class Outliner(nn.Module):
    """From RGB bytes (N, 96, 96, 3) to the logits of each pixel, and last that of there being one rock."""

    def __init__(self) -> None:
        super().__init__()
        self.unet = _UNet(4, [16, 32, 48, 64, 104], 4, 3, 1, 1)

    def forward(self, pixels: Tensor) -> Tensor:
        shares = pixels.permute(0, 3, 1, 2) / 255
        shares = shares - shares.mean(dim=(2, 3), keepdim=True)
        shares = shares / (shares.square().mean(dim=(1, 2, 3), keepdim=True).sqrt() + 0.02)
        across = torch.linspace(-1, 1, pixels.shape[1], device=pixels.device).square()
        from_middle = (across + across[:, None]).expand_as(shares[:, :1])
        maps, numbers = self.unet(
            torch.cat([shares, from_middle], dim=1).contiguous(memory_format=torch.channels_last)
        )
        return torch.cat([maps.flatten(1), numbers], dim=1)
