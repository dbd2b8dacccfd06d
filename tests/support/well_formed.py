"""What every Document must satisfy, and texts that test it."""

from raysrl.core.annotation import NUMBERED_ROLES

LONG = (
    "The clerk listed "
    + ", ".join(f"part qx{i}zv" for i in range(150))
    + ", and the manager signed the form."
)
QUOTED = "Critics called the plan “pure fantasy,” and the bridge was closed on Monday."


def check_well_formed(document, rates=True):
    text = document.text
    tokens = [token for sentence in document.sentences for token in sentence.tokens]
    assert "".join(token.text for token in tokens) == "".join(text.split())
    assert all(text[token.start : token.end] == token.text for token in tokens)
    for sentence in document.sentences:
        assert text[sentence.start : sentence.end] == sentence.text
        for frame in sentence.frames:
            taken, roles = [frame.predicate, *frame.particles], []
            for each in frame.arguments:
                assert text[each.char_start : each.char_end] == each.text
                assert each.char_start == sentence.tokens[each.start].start
                assert each.char_end == sentence.tokens[each.end - 1].end
                assert each.start <= each.head < each.end
                assert 0 <= each.score <= 1
                assert not each.role.startswith("C-") or each.role[2:] in roles
                assert each.role not in NUMBERED_ROLES or each.role not in roles
                if rates and frame.kind == "verb" and each.role in NUMBERED_ROLES:
                    assert all(0 <= chance <= 1 for chance in each.proto_roles.values())
                    assert all(1 <= rating <= 5 for rating in each.proto_ratings.values())
                taken += range(each.start, each.end)
                roles.append(each.role)
            assert len(taken) == len(set(taken))
