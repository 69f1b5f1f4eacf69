"""GONet: a DCGAN of GO pictures, its inverse generator, and a linear head on the features R, D and F."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from pitsight.traverse.looks import SIZE
from pitsight.traverse.predictor import GRID
from pitsight_training.traverse.album import as_images

LATENT, FEATURES = 100, "RDF"


def _encoder(channels: int) -> nn.Sequential:
    layers: list[nn.Module] = [nn.Conv2d(3, channels, 4, 2, 1), nn.ELU()]
    for given in (channels, 2 * channels, 4 * channels):
        layers += [nn.Conv2d(given, 2 * given, 4, 2, 1, bias=False), nn.BatchNorm2d(2 * given), nn.ELU()]
    return nn.Sequential(*layers)


def _generator(channels: int) -> nn.Sequential:
    layers: list[nn.Module] = [
        nn.Linear(LATENT, 8 * channels * GRID**2, bias=False),
        nn.Unflatten(1, (8 * channels, GRID, GRID)),
    ]
    for given, made in (
        (8 * channels, 4 * channels),
        (4 * channels, 2 * channels),
        (2 * channels, channels),
        (channels, 3),
    ):
        layers += [nn.BatchNorm2d(given), nn.ReLU(), nn.ConvTranspose2d(given, made, 4, 2, 1)]
    return nn.Sequential(*layers, nn.Tanh())


class Gan(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.generator, self.discriminator = _generator(channels), _encoder(channels)
        self.realness = nn.Sequential(nn.Flatten(), nn.Linear(8 * channels * GRID**2, 1))


class Gonet(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        cells = 8 * channels * GRID**2
        self.gan = Gan(channels)
        self.inverse = nn.Sequential(_encoder(channels), nn.Flatten(), nn.Linear(cells, LATENT))
        self.scalars = nn.ModuleList(nn.Linear(size, 1) for size in (3 * SIZE**2, cells, cells))
        self.verdict = nn.Linear(len(FEATURES), 1)

    def features(self, images: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """R, D and F of (N, 3, H, W) between 0 and 1."""
        real = 2 * images - 1
        generated = self.gan.generator(self.inverse(real))
        of_real, of_generated = self.gan.discriminator(real), self.gan.discriminator(generated)
        return (real - generated).abs(), (of_real - of_generated).abs(), of_real

    def forward(self, pictures: Tensor) -> Tensor:
        """From (N, H, W, 3) bytes to the rows that `Reading` takes. R serves as the novelty."""
        features = self.features(as_images(pictures))
        scalars = [layer(feature.flatten(1)) for layer, feature in zip(self.scalars, features, strict=True)]
        blocked = self.verdict(torch.cat(scalars, dim=1))
        residual = functional.avg_pool2d(features[0], SIZE // GRID).mean(dim=1).flatten(1)
        # Its head judges the picture whole, so the verdict is shared out by where the residual is.
        blocking = blocked + (residual / residual.amax(dim=1, keepdim=True) + 1e-6).log() * 4
        return torch.cat([blocked, blocking, residual], dim=1)
