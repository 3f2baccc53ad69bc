"""Random anatomy for training. Each family takes a generator, a (depth, lateral) shape and a pitch."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d

from genmc.anatomy.model import BULK_ROLES, VESSEL_ROLES, Anatomy
from genmc.anatomy.shapes import closed_wobble, ellipse, log_uniform, radius_map, rough_line, sheet
from genmc.anatomy.skin import LABELS, ROLES, Layers, distance_below, from_distance, pixel_centres
from genmc.optics.recipes import EPIDERMIS_MM, Role

Shape = tuple[int, int]
_MIN_TISSUE_MM = 3.0  # The least depth of field that is left under a stand-off.


def paper_skin(rng: np.random.Generator) -> Layers:
    """Draw the paper's one skin layer, weighted from 0.1 to 0.3 mm of epidermis and 1.3 to 2.9 of dermis."""
    epidermis_mm = rng.uniform(0.1, 0.3)
    return Layers(1, epidermis_mm + rng.uniform(1.3, 2.9), epidermis_mm)


def paper_layers(rng: np.random.Generator, shape: Shape, pixel_mm: float, standoff_mm: float) -> Anatomy:
    """Draw the paper's model: skin and soft tissue, under gel unless `standoff_mm` is 0.

    The surface is Gaussian, and the skin's thickness runs between whole numbers from 1 to 9 mm. The roughness
    is our assumption, as is bending a third of the surfaces, in place of the paper's scanned limbs.
    """
    columns, layers = shape[1], paper_skin(rng)
    line_mm = np.zeros(columns)
    if standoff_mm:
        line_mm = rng.uniform(0.05, 0.8) * rough_line(rng, columns, rng.uniform(3, 12) / pixel_mm)
        if rng.random() < 1 / 3:
            line_mm += _bend(rng, shape, pixel_mm)
        line_mm += _fit(standoff_mm, shape, pixel_mm) - line_mm.min()
    knots_mm = rng.integers(1, 10, rng.integers(1, 5))
    skin_mm = np.interp(np.linspace(0, len(knots_mm) - 1, columns), np.arange(len(knots_mm)), knots_mm)
    thickness = gaussian_filter1d(skin_mm, 1.5 / pixel_mm) / layers.skin_mm
    return from_distance(distance_below(line_mm, shape, pixel_mm), pixel_mm, layers, thickness)


def limb_layers(rng: np.random.Generator) -> Layers:
    """Draw epidermis, dermis, fat and muscle of usual thicknesses."""
    return Layers(2, rng.uniform(1, 3), rng.uniform(0.06, 0.2), log_uniform(rng, 0.5, 10), Role.MUSCLE)


def any_layers(rng: np.random.Generator) -> Layers:
    """Draw any skin or none, fat or none, and any bulk tissue beneath."""
    return Layers(
        skin_layers=int(rng.choice(3, p=(0.08, 0.27, 0.65))),
        skin_mm=rng.uniform(1, 3) if rng.random() < 0.65 else log_uniform(rng, 0.35, 5),
        epidermis_mm=EPIDERMIS_MM if rng.random() < 0.5 else log_uniform(rng, 0.04, 0.33),
        fat_mm=log_uniform(rng, 0.4, 15) if rng.random() < 0.5 else 0.0,
        beneath=BULK_ROLES[rng.choice(3, p=(0.05, 0.4, 0.55))],
    )


def limb(
    rng: np.random.Generator, shape: Shape, pixel_mm: float, standoff_mm: float, layers: Layers
) -> Anatomy:
    """Draw layers under a surface that may be rough, tilted and curved.

    `standoff_mm` is the depth of its highest point. Below 0, the probe flattens that much of it.
    """
    columns, (_, lateral_mm) = shape[1], pixel_centres(shape, pixel_mm)
    line_mm = np.zeros(columns)
    if rng.random() < 0.7:
        correlation_mm = log_uniform(rng, 1, 20)
        rms_mm = min(correlation_mm * log_uniform(rng, 0.01, 0.25), 2.0)
        line_mm += rms_mm * rough_line(rng, columns, correlation_mm / pixel_mm)
    if rng.random() < 0.5:
        line_mm += rng.normal(0, 0.2) * lateral_mm
    if rng.random() < 0.5:
        line_mm += _bend(rng, shape, pixel_mm) * (1 if rng.random() < 0.85 else -0.4)
    if rng.random() < 0.1:  # A line traced by hand.
        line_mm += rng.uniform(0.02, 0.08) * rough_line(rng, columns, max(0.3 / pixel_mm, 2))
    line_mm += _fit(standoff_mm, shape, pixel_mm) - line_mm.min()
    distance_mm = distance_below(line_mm, shape, pixel_mm)
    anatomy = from_distance(distance_mm, pixel_mm, layers, _uneven(rng, columns, pixel_mm))
    if not layers.fat_mm or rng.random() < 0.5:
        return anatomy
    # The fat's lower edge need not follow the skin.
    edge_mm = layers.skin_mm + layers.fat_mm * _uneven(rng, columns, pixel_mm) ** 2
    deep = np.where(distance_mm < edge_mm.astype(np.float32), LABELS[Role.FAT], LABELS[layers.beneath])
    return replace(anatomy, labels=np.where(anatomy.mask(*BULK_ROLES), deep, anatomy.labels), roles=ROLES)


def round_limb(
    rng: np.random.Generator, shape: Shape, pixel_mm: float, standoff_mm: float, layers: Layers
) -> Anatomy:
    """Draw a finger or a wrist in cross-section, with gel beside and beneath it. Arguments as in `limb`."""
    depth_mm, lateral_mm = pixel_centres(shape, pixel_mm)
    half_height_mm = log_uniform(rng, 4, 20)
    semi_axes_mm = half_height_mm * log_uniform(rng, 0.8, 2), half_height_mm
    centre_mm = _fit(max(standoff_mm, 0), shape, pixel_mm) + half_height_mm + min(standoff_mm, 0)
    lateral_mm = lateral_mm - float(rng.uniform(-0.25, 0.25) * shape[1] * pixel_mm)
    wobble = closed_wobble(rng, rng.uniform(0, 0.05))
    radius = radius_map(depth_mm - centre_mm, lateral_mm, semi_axes_mm, rng.normal(0, 0.2), wobble)
    plain = radius_map(depth_mm - centre_mm, lateral_mm, semi_axes_mm, 0.0)
    down, across = np.gradient(plain, np.float32(pixel_mm))
    distance_mm = (1 - radius) / np.maximum(np.sqrt(down * down + across * across), 1 / max(semi_axes_mm))
    thickness = _uneven(rng, shape[1], pixel_mm)
    return from_distance(np.minimum(distance_mm, depth_mm), pixel_mm, layers, thickness)


def with_vessels(rng: np.random.Generator, anatomy: Anatomy, count: int) -> Anatomy:
    """Add round, elongated and sheet-like vessels, 0.3 to 6 mm across, to an anatomy of these families."""
    return _with_inclusions(rng, anatomy, count, VESSEL_ROLES, 6.0)


def with_tubes(rng: np.random.Generator, anatomy: Anatomy, count: int) -> Anatomy:
    """Add clear, absorbing tubes, 0.3 to 3 mm across."""
    return _with_inclusions(rng, anatomy, count, (Role.TUBE,), 3.0)


def as_if_hand_drawn(rng: np.random.Generator, anatomy: Anatomy) -> Anatomy:
    """Add irregular blobs of other tissue, and stray pixels of any label."""
    labels, pixel_mm, inner = anatomy.labels.copy(), anatomy.pixel_mm, anatomy.mask(*BULK_ROLES)
    for centre_mm in _centres(rng, inner, pixel_mm, int(rng.integers(4))):
        size_mm = log_uniform(rng, 0.5, 6)
        semi_axes_mm, wobble = (size_mm * rng.uniform(1, 2.5), size_mm), closed_wobble(rng, 0.2)
        window, inside = ellipse(anatomy.shape, pixel_mm, centre_mm, semi_axes_mm, rng.normal(0, 0.5), wobble)
        labels[window][inside & inner[window]] = LABELS[BULK_ROLES[rng.integers(len(BULK_ROLES))]]
    for _ in range(rng.integers(12)):
        row, column, side = *rng.integers(anatomy.shape), rng.integers(1, 3)
        # On an edge, a stray pixel would continue without end.
        labels[1:-1, 1:-1][row : row + side, column : column + side] = rng.choice(list(anatomy.roles))
    return replace(anatomy, labels=labels, roles=ROLES)


def _with_inclusions(
    rng: np.random.Generator, anatomy: Anatomy, count: int, roles: tuple[Role, ...], largest_mm: float
) -> Anatomy:
    labels, shape, pixel_mm = anatomy.labels.copy(), anatomy.shape, anatomy.pixel_mm
    inner = ~anatomy.mask(Role.GEL, Role.EPIDERMIS)
    # A crowd of large ones would leave no tissue.
    largest_mm = min(largest_mm, 12 / np.sqrt(max(count, 1)))
    for centre_mm in _centres(rng, inner, pixel_mm, count):
        diameter_mm, kind = log_uniform(rng, 0.3, largest_mm), rng.random()
        if kind < 0.3 / (count + 1):
            line_mm = centre_mm[0] + rng.normal(0, 0.15) * (pixel_centres(shape, pixel_mm)[1] - centre_mm[1])
            line_mm = line_mm + rng.uniform(0, 1) * rough_line(rng, shape[1], rng.uniform(6, 20) / pixel_mm)
            window, inside = sheet(shape, pixel_mm, line_mm, diameter_mm)
        else:
            stretch = log_uniform(rng, 1.5, 12) if kind < 0.3 else rng.uniform(1, 1.4)
            semi_axes_mm = min(stretch * diameter_mm / 2, 15.0), diameter_mm / 2
            wobble = closed_wobble(rng, rng.uniform(0.03, 0.2)) if rng.random() < 0.25 else None
            window, inside = ellipse(shape, pixel_mm, centre_mm, semi_axes_mm, rng.normal(0, 0.5), wobble)
        labels[window][inside & inner[window]] = LABELS[roles[rng.integers(len(roles))]]
    return replace(anatomy, labels=labels, roles=ROLES)


def _centres(
    rng: np.random.Generator, allowed: NDArray[np.bool_], pixel_mm: float, count: int
) -> list[tuple[float, float]]:
    """Draw (depth, lateral) points in mm within a mask, most of them near its top, where the light is."""
    columns = np.flatnonzero(allowed.any(axis=0))
    points = []
    for column in rng.choice(columns, count if len(columns) else 0):
        rows = np.flatnonzero(allowed[:, column])
        row = rows[int(rng.gamma(1.6, 3.5) / pixel_mm) % len(rows)]
        lateral = column - allowed.shape[1] / 2
        points.append(((row + rng.random()) * pixel_mm, (lateral + rng.random()) * pixel_mm))
    return points


def _bend(rng: np.random.Generator, shape: Shape, pixel_mm: float) -> NDArray[np.floating]:
    """Draw the (lateral,) drop of a curved surface from its crest."""
    crest_mm = rng.uniform(-0.3, 0.3) * shape[1] * pixel_mm
    return (pixel_centres(shape, pixel_mm)[1] - crest_mm) ** 2 / (2 * log_uniform(rng, 10, 150))


def _uneven(rng: np.random.Generator, columns: int, pixel_mm: float) -> NDArray[np.float64]:
    """Draw (lateral,) factors on a layer's thickness. A third of layers are even."""
    spread = max(rng.uniform(-0.15, 0.3), 0.0)
    return np.exp(spread * rough_line(rng, columns, log_uniform(rng, 2, 20) / pixel_mm))


def _fit(standoff_mm: float, shape: Shape, pixel_mm: float) -> float:
    """Fold a stand-off into the field, so that tissue shows."""
    return float(np.fmod(standoff_mm, max(shape[0] * pixel_mm - _MIN_TISSUE_MM, pixel_mm)))
