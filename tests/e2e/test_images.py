"""Large images are scaled down before a model gets them, and no image can harm rein."""

import random
import zlib

import pytest

from pictures import chunk, first_row, gif, images_in, jpeg, png, png_of, size_of, webp
from scripted import DONE, call

pytestmark = pytest.mark.usefixtures("plain", "no_sandbox")


def read(rein, *images):
    """The run in which the model reads these files, and its last request."""
    first, *rest = [
        call("read", path=rein.file(f"{n}.img", image).name) for n, image in enumerate(images)
    ]
    done = rein.run(sum(rest, first), DONE)
    assert done.code == 0
    return done, rein.server.requests[-1]


@pytest.mark.parametrize("make", [png, jpeg, gif, webp])
def test_a_large_image_is_scaled_down_and_the_model_is_told(rein, make):
    done, request = read(rein, make(9000, 90))
    assert [size_of(one) for one in images_in(request)] == [(2000, 20)]
    assert "9000x90 pixels is shown at 2000x20" in done.results[0][1]


def test_an_image_within_the_limits_is_sent_as_it_is(rein):
    assert images_in(read(rein, png(2000, 8))[1]) == [png(2000, 8)]


def test_a_prompts_image_is_scaled_once_and_keeps_its_colours(rein, server):
    rein.run(DONE, flags=["--image", rein.file("a.png", png(3000, 30))])
    (sent,) = images_in(server.requests[0])
    assert first_row(sent) == [(255, 0, 0, 255)] * 1000 + [(0, 0, 255, 255)] * 1000
    rein.run(DONE, flags=["--continue"])
    assert images_in(server.requests[0]) == [sent]


def test_a_photograph_is_turned_upright(rein):
    (sent,) = images_in(read(rein, jpeg(4000, 80, orientation=6))[1])
    assert (sent[:2], size_of(sent)) == (b"\xff\xd8", (40, 2000))


def test_a_file_with_too_many_bytes_is_encoded_again(rein):
    (sent,) = images_in(read(rein, png(40, 40, extra=chunk(b"tEXt", bytes(5_000_000))))[1])
    assert size_of(sent) == (40, 40) and len(sent) < 10_000


@pytest.mark.parametrize(
    "image, cause",
    [
        (png_of(60_000, 60_000, zlib.compress(bytes(1000))), "more than 64 megapixels"),
        (png(9000, 90)[:100], "cannot be decoded"),
    ],
    ids=["bomb", "cut"],
)
def test_a_large_image_that_cannot_be_scaled_is_left_out_with_the_cause(rein, image, cause):
    done, request = read(rein, image, png(4, 4))
    assert images_in(request) == [png(4, 4)]
    assert cause in done.results[0][1] and cause in done.named("notice")[0]["message"]


@pytest.mark.seeds(quick=1, long=20)
def test_a_damaged_image_is_scaled_or_left_out(rein, seed):
    rng = random.Random(seed)

    def damaged(make):
        image = bytearray(make(9000, 9))
        for _ in range(2):
            image[rng.randrange(30, len(image))] = rng.randrange(256)
        return bytes(image)

    images = [damaged(make) for make in (png, jpeg, gif, webp) * 2]
    done, request = read(rein, *images)
    assert len(images_in(request)) + len(done.named("notice")) == len(images)
    # One whose header no longer gives a size is for the server to judge.
    assert all(one in images or max(size_of(one)) <= 2000 for one in images_in(request))
