"""Points that meet a space's assumptions."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from random import Random

from flint import fmpq, fmpq_mat

from derive.numeric import models
from derive.numeric.evaluate import Key, StandIn, Value, curved_stand_in, is_exact, stand_in
from derive.numeric.sampling.draft import Draft, Flattened, draw_value
from derive.numeric.sampling.integers import IntegerSampler
from derive.numeric.sampling.mending import Mender
from derive.numeric.sampling.numbers import Manner, Palette
from derive.numeric.sampling.recipe import Recipe
from derive.numeric.sampling.space import Layout, Slot, Space, name_of
from derive.tree import SCALAR, Property

_DEGREES = {
    Manner.SPARSE: (0, 1),
    Manner.TIED: (1, 2),
    Manner.SMALL: (1, 2, 2, 3),
    Manner.UNEVEN: (5, 6, 9),
}


class Sampler:
    def __init__(self, space: Space) -> None:
        self.space = space

    @cached_property
    def integers(self) -> IntegerSampler:
        return IntegerSampler(self.space)

    def sample(self, recipe: Recipe) -> Draft | None:
        random = Random(recipe.seed)
        integers = self.integers.draw(recipe, random)
        layout = None if integers is None else self.space.layout(integers)
        if integers is None or layout is None:
            return None
        values = self._values(layout, list(layout.slots), recipe, random)
        if values is None:
            return None
        for name, pin in recipe.pins.items():
            if name in values and layout.slots[name] == Slot(1, 1, scalar=True):
                values[name] = fmpq(pin.numerator, pin.denominator)
        functions = {key: self._function(key, integers, recipe, random) for key in layout.functions}
        draft = Draft(self.space, layout, recipe, values, functions)
        return self._completed(Mender(layout.slots.keys(), random).mend(draft), recipe)

    def varied(self, draft: Draft, keys: Sequence[Key], recipe: Recipe) -> Draft | None:
        """A point that differs from the draft only in these values, functions and densities."""
        random = Random(recipe.seed)
        counted = [key for key in keys if key in draft.layout.integers]
        if counted:
            if (recounted := self._recounted(draft, counted, random)) is None:
                return None
            draft = recounted
        layout = draft.layout
        free = [key for key in layout.slots if key in keys or (key[0] == "#" and key[1] in keys)]
        values = self._values(layout, free, recipe, random)
        if values is None:
            return None
        kept = {key: value for key, value in draft.supplied.items() if key not in keys}
        functions = {
            key: self._function(key, draft.sizes, recipe, random) if key in keys else old
            for key, old in draft.functions.items()
        }
        twin = replace(draft.changed(kept | values), recipe=recipe, functions=functions)
        mended = Mender(set(free), random).mend(twin)
        is_same = models.shaping_names(self.space.context).isdisjoint(keys)
        return mended if is_same else self._completed(mended, recipe)

    def extended(self, draft: Draft, recipe: Recipe) -> Draft | None:
        """Another space's draft, with values drawn for the variables that only this space has."""
        if (layout := self.space.layout(draft.sizes)) is None:
            return None
        random, declared = Random(recipe.seed), draft.space.context.variables
        free = [key for key in layout.slots if key[0] != "#" and name_of(key) not in declared]
        if (values := self._values(layout, free, recipe, random)) is None:
            return None
        scope = draft.scope()
        known = {key: scope.lookup(key) for key in layout.slots if name_of(key) in declared}
        values |= {**draft.supplied, **known, **draft.values}
        recipe = replace(recipe, seed=draft.recipe.seed)
        wider = Draft(self.space, layout, recipe, values, draft.functions, draft.model)
        return Mender(set(free), random).mend(wider)

    def _recounted(self, draft: Draft, names: list[Key], random: Random) -> Draft | None:
        """The same values at other indices. Sizes cannot change with all else fixed."""
        for _ in range(8):
            sizes = draft.sizes | {
                str(n): draft.sizes[str(n)] + random.randint(-2, 3) for n in names
            }
            if sizes != draft.sizes and self.integers.allows(sizes):
                layout = self.space.layout(sizes)
                if layout and layout.slots == draft.layout.slots:
                    return replace(draft, layout=layout, vouched=frozenset())
        return None

    def jiggled(self, draft: Draft) -> Iterator[Draft | None]:
        """Points close by on both sides, off any thin set that the assumptions do not force."""
        random, draft = Random(draft.recipe.seed), self.adopted(draft)
        coordinates = draft.coordinates(k for k in draft.layout.slots if is_exact(draft.values[k]))
        noise = Palette(random, Manner.GENERIC).numbers(len(coordinates))
        for way in (fmpq(1, 10**12), fmpq(-1, 10**12)):
            steps = [(draft.at(c) or 1) * n * way for c, n in zip(coordinates, noise, strict=True)]
            yield Mender(draft.layout.slots.keys(), random).mend(draft.moved(coordinates, steps))

    def mended(self, draft: Draft, seed: int) -> Draft | None:
        """A point of this space, found by starting from one of a wider space."""
        start = self.adopted(draft)
        if start is draft or not draft.values.keys() >= start.layout.slots.keys():
            return None
        start = replace(start, recipe=replace(draft.recipe, persistent=True))
        keeps_properties = all(map(start.has_properties, start.layout.slots))
        return (
            Mender(start.layout.slots.keys(), Random(seed)).mend(start)
            if keeps_properties
            else None
        )

    def adopted(self, draft: Draft) -> Draft:
        """The draft of a like space, as one of this space."""
        layout = self.space.layout(draft.sizes)
        return draft if layout is None else replace(draft, space=self.space, layout=layout)

    def _values(
        self, layout: Layout, keys: Sequence[Key], recipe: Recipe, random: Random
    ) -> dict[Key, Value] | None:
        manner = recipe.manner
        constants = self.space.constants if manner in (Manner.CONSTANTS, Manner.MIXED) else ()
        palettes: dict[str, Palette] = {}
        earlier: dict[Slot, Value] = {}
        values: dict[Key, Value] = {}
        for key in keys:
            slot, name = layout.slots[key], name_of(key)
            if name not in palettes:
                is_tame = manner is Manner.EXTREME and not slot.scalar
                palettes[name] = Palette(random, Manner.SCALED if is_tame else manner, constants)
            palette = palettes[name]
            if palette.manner is Manner.TIED and slot in earlier and random.random() < 0.8:
                values[key] = earlier[slot]
                continue
            if palette.manner is Manner.SPARSE and not (slot.properties or random.randrange(4)):
                values[key] = fmpq(0) if slot.scalar else fmpq_mat(slot.rows, slot.columns)
                continue
            if palette.manner is Manner.TIED and random.random() < 0.5:
                palette = Palette(random, Manner.GENERIC)
            if (value := draw_value(slot, palette)) is None:
                return None
            values[key] = earlier[slot] = value
        return values

    def _function(self, key: Key, sizes: dict[str, int], recipe: Recipe, random: Random) -> StandIn:
        function = self.space.context.functions[name_of(key)]
        if recipe.curve is not None:
            return curved_stand_in(function, sizes, random.getrandbits(24), recipe.curve)
        degree = random.choice(_DEGREES.get(recipe.manner, (3, 3, 4)))
        degree = min(degree, 2) if self.space.needs_model else degree
        base = stand_in(function, sizes, random.getrandbits(24), degree)
        may_pause = function.properties == {Property.INCREASING} and function.arguments == (SCALAR,)
        return Flattened(base) if may_pause and recipe.manner is Manner.SPARSE else base

    def _completed(self, draft: Draft | None, recipe: Recipe) -> Draft | None:
        """With concrete laws for the arbitrary densities and random variables."""
        if draft is None or not self.space.needs_model:
            return draft
        extreme = partial(models.extreme, constants=self.space.constants)
        style = extreme if recipe.manner is Manner.CORNER else models.ordinary
        point = models.complete(draft.point, self.space.subject, recipe.seed, style)
        if point is None:
            return None
        old = draft.point.values
        new = {key: value for key, value in point.values.items() if old.get(key) is not value}
        draft = replace(draft.changed(new), model=point.model)
        return draft if draft.is_valid(new.keys() & draft.layout.slots.keys()) else None
