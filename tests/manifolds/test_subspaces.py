import numpy as np
import pytest

from shapehappens import SMDS, shapes
from shapehappens.manifolds import subspaces


@pytest.fixture
def planted(rng):
    angles = rng.uniform(0, 2 * np.pi, 300)
    plane = 20 * np.linalg.qr(rng.normal(size=(40, 2))).Q.T
    return angles, plane, subspaces.harmonics(angles, 1) @ plane + rng.normal(size=(300, 40)) + 5


def test_the_subspace_is_that_of_smds_and_both_routes_find_the_planted_plane(planted):
    angles, plane, X = planted
    subspace = subspaces.Subspace(X, subspaces.harmonics(angles, 1))
    smds = SMDS(shapes.Circular(2 * np.pi)).fit(X, angles)
    np.testing.assert_allclose(subspace.weights, smds.components_, atol=1e-10)
    for route, error in {"least squares": 0.05, "pseudo-inverse": 0.4}.items():
        assert np.linalg.norm(subspace.move(np.eye(2), route) - plane) < error * np.linalg.norm(
            plane
        )


def test_a_step_moves_the_reading_by_that_step_and_ablation_removes_it(planted, rng):
    angles, _, X = planted
    subspace, steps = (
        subspaces.Subspace(X, subspaces.harmonics(angles, 2)),
        rng.normal(size=(300, 4)),
    )
    np.testing.assert_allclose(
        subspace.read(X + subspace.move(steps)) - subspace.read(X), steps, atol=1e-8
    )
    assert subspace.read(X + subspace.ablation(X)).std(axis=0).max() < 1e-8


def test_dimensions_beyond_the_shapes_own_add_nothing(planted, rng):
    angles, _, X = planted
    padded = SMDS(shapes.Circular(2 * np.pi), n_components=128).fit(X, angles).embedding_
    wide, narrow, noise = (
        subspaces.Subspace(X, padded),
        subspaces.Subspace(X, padded[:, :2]),
        rng.normal(size=(9, 128)),
    )
    assert wide.rank == 2
    np.testing.assert_allclose(wide.move(noise), narrow.move(noise[:, :2]), atol=1e-8)


def test_the_published_control_is_short_until_it_is_stretched(beside, rng):
    chapter = beside("noise")
    random = chapter.through_random_maps(3 * rng.normal(size=(1000, 2)), 576, rng)
    assert chapter.length(random) == pytest.approx(3 * np.sqrt(2 / 576), rel=0.05)
    long = rng.normal(size=random.shape)
    stretched = chapter.as_long_as(random, long)
    np.testing.assert_allclose(*(np.linalg.norm(x, axis=1) for x in (stretched, long)))


def test_a_turn_carries_a_planted_ring_to_the_intended_month(beside, rng):
    chapter, months = beside("steering"), np.arange(12)
    means = 5 + chapter.RING @ rng.normal(size=(2, 30))
    edits = chapter.turns_of(means, months, 4)
    targets, ring = edits["the ring"]
    np.testing.assert_array_equal(targets, (months + 4) % 12)
    np.testing.assert_allclose(means + ring, means[targets], atol=1e-6)
    lengths = (np.linalg.norm(edit, axis=1) for edit in (edits["a shuffled calendar"][1], ring))
    np.testing.assert_allclose(*lengths)


@pytest.mark.parametrize("classes", ["season", "weather"])
def test_planted_classes_are_a_bend_and_a_cleaner_ring_is_not(classes, beside, rng):
    chapter = beside("questions")
    ring = chapter.RING @ np.linalg.qr(rng.normal(size=(200, 2))).Q.T
    before = chapter.standardised(ring + 0.05 * rng.normal(size=(6, 12, 200)))
    cleaner = chapter.standardised(ring + 0.01 * rng.normal(size=(6, 12, 200)))
    assert chapter.bend_of(before, cleaner, classes)["p"].min() > 0.05
    bent = chapter.bend_of(before, chapter.with_clusters(before, classes, 0.3), classes)
    assert bent["bend"].min() > 0.1 and bent["p"].max() <= 0.01
