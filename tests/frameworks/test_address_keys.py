import random

from blastradius.frameworks.web.address_keys import request_keys, route_keys
from blastradius.frameworks.web.route_record import Route
from blastradius.frameworks.web.url_paths import fits
from blastradius.semantic.constants import HOLE

ASKED = ["a", "b", "7", "a7", "", HOLE, f"a{HOLE}"]
DECLARED = [*ASKED, "<int:id>", "{name}", "<path:rest>", "a<int:id>"]


def test_keys_never_part_a_request_from_a_route_that_it_fits():
    chance, fitting = random.Random(1), 0

    def path_of(segments):
        return "/".join([chance.choice(["", "", HOLE]), *chance.choices(segments, k=chance.randint(1, 3))])

    for declared in (path_of(DECLARED) for _ in range(150)):
        groups = route_keys(Route(None, ("GET",), declared, "", None, ()))
        for asked, host in ((path_of(ASKED), chance.choice(["", HOLE])) for _ in range(100)):
            if fits(declared, asked, may_lack_prefix=host == HOLE):
                fitting += 1
                assert any(request_keys("", host, asked).issuperset(keys) for keys in groups), (
                    declared,
                    asked,
                )
    assert fitting > 500
