"""All of a shape model's networks, and their ONNX graphs."""

from collections.abc import Iterator

import torch
from torch import nn

from pitsight.shape.cutout import OUTLINE_PX
from pitsight.shape.guide import HINTS
from pitsight.shape.shots import SIZE
from pitsight.shape.views import POSE_NUMBERS, ViewSpec
from pitsight_training.onnx_export import Graph, to_onnx, to_onnx_and_weights
from pitsight_training.onnx_shrinking import halved
from pitsight_training.shape.diffusion import Decoder, Diffusion, Encoder
from pitsight_training.shape.readers import Lifter, Outliner
from pitsight_training.shape.settings import ShapeTraining


class ShapeNetworks(nn.Module):
    def __init__(self, diffusion: Diffusion) -> None:
        super().__init__()
        self.outliner, self.lifter, self.diffusion = Outliner(), Lifter(), diffusion

    def view_spec(self, settings: ShapeTraining) -> ViewSpec:
        scheduler, denoiser = self.diffusion.scheduler, self.diffusion.denoiser
        scheduler.set_timesteps(settings.sampling_steps)
        return ViewSpec(
            size=self.diffusion.design["size"],
            is_guided=denoiser.is_guided,
            latent_scale=float(denoiser.scale),
            timesteps=scheduler.timesteps.tolist(),
            alphas=scheduler.alphas_cumprod[scheduler.timesteps].tolist(),
            guidance=settings.guidance,
            noise=settings.noise,
        )

    def vehicle_graphs(self) -> dict[str, bytes]:
        """Each takes a picture and its mirror image."""
        shapes = {"outline": (self.outliner, OUTLINE_PX, 3), "lift": (self.lifter, SIZE, 4)}
        return {
            name: halved(
                to_onnx(
                    Graph(network, (torch.randint(256, (2, side, side, channels), dtype=torch.uint8),), ((),))
                )
            )
            for name, (network, side, channels) in shapes.items()
        }

    def view_files(self) -> Iterator[tuple[str, bytes]]:
        diffusion, size = self.diffusion.eval(), self.diffusion.design["size"]
        pictures = torch.rand(2, 3, size, size)
        with torch.no_grad():
            latents, embedding = Encoder(diffusion.vae)(pictures), diffusion.embedder(pictures)
        guided = [latents, latents[:, :HINTS]] * diffusion.denoiser.is_guided
        told = torch.cat([latents, *guided], dim=1), embedding, torch.rand(2, POSE_NUMBERS), torch.ones(2)
        graphs = {
            "encode": Graph(Encoder(diffusion.vae), (pictures,), ((0,),)),
            "embed": Graph(diffusion.embedder, (pictures[:1],), ((),)),
            "denoise": Graph(
                diffusion.denoiser, (torch.randn_like(latents), torch.tensor([300, 900]), *told), ((0,),) * 6
            ),
            "decode": Graph(Decoder(diffusion.vae), (latents,), ((0,),)),
        }
        for name, graph in graphs.items():
            yield from zip((f"{name}.onnx", f"{name}.weights"), to_onnx_and_weights(graph), strict=True)
