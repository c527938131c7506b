"""A fully convolutional policy for MaskablePPO on Minesweeper. `networks.board` describes it."""

from __future__ import annotations  # The manual is built without torch.

from typing import Any, cast

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.distributions import MaskableDistribution
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.type_aliases import PyTorchObs, Schedule
from torch import Tensor, nn

from jb_agents.networks.board import CLUES, clues
from jb_env.games.minesweeper.observe import PLANES
from jb_env.kernels.types import Array
from jb_env.util.errors import UserError
from jb_env.util.options import int_range

_NEVER = -1e6  # far below any logit or activation, and above the logit of a masked action


class _BoardNetwork(nn.Module):
    """Tensors are (rows, columns, batch, width), so that every step is one matrix product."""

    def __init__(self, rounds: int, width: int) -> None:
        super().__init__()
        layers = 2 * rounds
        self.clue_weights = nn.Parameter(0.5 * torch.randn(layers, CLUES, width))
        self.neighbour_weights = nn.Parameter(torch.randn(layers - 1, width, width) / width)
        self.logit_weights = nn.Parameter(0.01 * torch.randn(width))
        self.value_weights = nn.Parameter(torch.zeros(width))

    def forward(self, closed: Tensor, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """The logits, as (batch, cells), and the values."""
        rows, columns, batch, _ = inputs.shape
        down, across = _band(rows, inputs), _band(columns, inputs)
        # A cell of the other kind is pushed far below 0, where ReLU silences it at no extra cost.
        gated = [torch.cat([inputs, off], -1).flatten(0, 2) for off in (closed, 1 - closed)]
        clue_weights = nn.functional.pad(self.clue_weights, (0, 0, 0, 1), value=_NEVER)
        earlier, latest = None, (gated[0] @ clue_weights[0]).relu_()
        for layer, weights in enumerate(self.neighbour_weights.unbind(), 1):
            around = across @ (down @ latest.view(rows, -1)).view(rows, columns, -1)
            total = (around.view_as(latest) @ weights).addmm_(gated[layer % 2], clue_weights[layer])
            earlier, latest = latest, (total if earlier is None else total.add_(earlier)).relu_()
        heads = torch.stack([self.logit_weights, self.value_weights], -1)
        logits, values = (latest @ heads).view(-1, batch, 2).permute(2, 1, 0).contiguous()
        # The board's value is the mean of its cells' values, weighted by the policy.
        probabilities = (logits.detach() + _NEVER * (1 - closed.view(-1, batch).T)).softmax(-1)
        return logits, (probabilities * values).sum(-1, keepdim=True)


def _band(size: int, like: Tensor) -> Tensor:
    """The matrix that adds to each place the one before and the one after."""
    return like.new_ones(size, size).triu(-1).tril(1)


class BoardPolicy(MaskableActorCriticPolicy):
    """A convolutional Minesweeper policy for sb3-contrib's MaskablePPO.

    It reads the flat "grid" observation. Its weights fit any board size, and it never flags.
    MaskablePPO passes the first three arguments; give the others in its `policy_kwargs`.

    Args:
        observation_space: The env's observation space.
        action_space: The env's action space.
        lr_schedule: The learning rate, as a function of the remaining progress.
        board_shape: The board's (rows, columns).
        rounds: The number of pairs of layers. Each carries information two cells further.
        width: The number of channels.
        **kwargs: The other arguments of `MaskableActorCriticPolicy`.

    Example:
        >>> from sb3_contrib import MaskablePPO
        >>> from jb_agents.board_policy import BoardPolicy
        >>> from jb_env.sb3 import make_vec_env
        >>> venv = make_vec_env("JB-Minesweeper-v0", 16, preset="beginner")
        >>> model = MaskablePPO(BoardPolicy, venv, policy_kwargs={"board_shape": (9, 9)})
    """

    def __init__(
        self,
        observation_space: spaces.Space[Any],
        action_space: spaces.Space[Any],
        lr_schedule: Schedule,
        board_shape: tuple[int, int],
        rounds: int = 4,
        width: int = 12,
        **kwargs: Any,
    ) -> None:
        rows, columns = self.board_shape = tuple(board_shape)
        if observation_space.shape != (PLANES * rows * columns + 1,):
            raise UserError(
                f'BoardPolicy needs the "grid" observation of a {rows} x {columns} board; '
                f"give board_shape as the env's (rows, columns)"
            )
        self.rounds = int_range(1, 64).check("rounds", rounds)
        self.width = int_range(1, 1024).check("width", width)
        super().__init__(observation_space, action_space, lr_schedule, **kwargs)

    def _build(self, lr_schedule: Schedule) -> None:
        self.network = _BoardNetwork(self.rounds, self.width)
        settings = {"lr": lr_schedule(1), **self.optimizer_kwargs}
        self.optimizer = self.optimizer_class(self.parameters(), **settings)

    def _get_constructor_parameters(self) -> dict[str, Any]:
        shape = {"board_shape": self.board_shape, "rounds": self.rounds, "width": self.width}
        return super()._get_constructor_parameters() | shape

    def _distribution_and_values(
        self, obs: PyTorchObs, masks: Any
    ) -> tuple[MaskableDistribution, Tensor]:
        inputs = clues(cast(Tensor, obs).cpu().numpy(), *self.board_shape)
        logits, values = self.network(*(torch.from_numpy(x).to(self.device) for x in inputs))
        flags = int(cast(spaces.Discrete, self.action_space).n) - logits.shape[1]
        logits = nn.functional.pad(logits, (0, flags), value=_NEVER)
        distribution = self.action_dist.proba_distribution(action_logits=logits)
        if masks is not None:
            distribution.apply_masking(masks)
        return distribution, values

    def forward(
        self, obs: Tensor, deterministic: bool = False, action_masks: Array | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        distribution, values = self._distribution_and_values(obs, action_masks)
        actions = distribution.get_actions(deterministic=deterministic)
        return actions, values, distribution.log_prob(actions)

    def evaluate_actions(
        self, obs: Tensor, actions: Tensor, action_masks: Tensor | None = None
    ) -> tuple[Tensor, Tensor, Tensor | None]:
        distribution, values = self._distribution_and_values(obs, action_masks)
        return values, distribution.log_prob(actions), distribution.entropy()

    def get_distribution(
        self, obs: PyTorchObs, action_masks: Array | None = None
    ) -> MaskableDistribution:
        return self._distribution_and_values(obs, action_masks)[0]

    def predict_values(self, obs: PyTorchObs) -> Tensor:
        return self._distribution_and_values(obs, None)[1]

    def export_arrays(self) -> dict[str, Array]:
        """The weights that `networks.board.board_logits` plays with."""
        return {
            name: np.array(weights.detach().cpu().numpy(), np.float32)
            for name, weights in self.network.named_parameters()
            if name != "value_weights"
        }
