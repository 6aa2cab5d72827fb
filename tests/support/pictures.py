"""Small files that are large images, and what a request holds of them."""

import base64
import re
import struct
import zlib


def chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def png_of(width, height, packed, extra=b""):
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + extra + chunk(b"IDAT", packed) + chunk(b"IEND", b"")


def png(width, height, left=(255, 0, 0), right=(0, 0, 255), extra=b""):
    """An image whose halves have these colours."""
    row = b"\0" + bytes(left) * (width // 2) + bytes(right) * (width - width // 2)
    return png_of(width, height, zlib.compress(row * height), extra)


def jpeg(width, height, orientation=1):
    """A grey image, in which each block takes two bits."""

    def segment(marker, data):
        return struct.pack(">BBH", 0xFF, marker, len(data) + 2) + data

    exif = b"Exif\0\0II*\0" + struct.pack("<IHHHIII", 8, 1, 0x112, 3, 1, orientation, 0)
    one_code = b"\1" + bytes(16)
    return b"".join(
        [
            b"\xff\xd8",
            segment(0xE1, exif),
            segment(0xDB, b"\0" + b"\1" * 64),
            segment(0xC0, struct.pack(">BHHB", 8, height, width, 1) + b"\1\x11\0"),
            segment(0xC4, b"\0" + one_code + b"\x10" + one_code),
            segment(0xDA, b"\1\1\0\0\x3f\0"),
            bytes((width + 7) // 8 * ((height + 7) // 8) // 4 + 1),
            b"\xff\xd9",
        ]
    )


def gif(width, height):
    screen = struct.pack("<HH", width, height) + b"\x80\0\0" + bytes([0, 0, 0, 255, 255, 255])
    return b"GIF89a" + screen + b"," + struct.pack("<HHHHB", 0, 0, 1, 1, 0) + b"\2\2\x44\1\0;"


def webp(width, height):
    """A lossless image of one colour, whose pixels take no bits."""
    fields = [(0x2F, 8), (width - 1, 14), (height - 1, 14), (0, 7)]
    for symbol in (200, 10, 10, 255, 0):
        fields += [(0b101, 3), (symbol, 8)]
    bits = used = 0
    for value, size in fields:
        bits, used = bits | value << used, used + size
    body = b"WEBPVP8L" + struct.pack("<I", 16) + bits.to_bytes(16, "little")
    return b"RIFF" + struct.pack("<I", len(body)) + body


def size_of(image):
    if image.startswith(b"\x89PNG"):
        return struct.unpack(">II", image[16:24])
    at = image.index(b"\xff\xc0")
    return struct.unpack(">HH", image[at + 5 : at + 9])[::-1]


def first_row(image):
    """The pixels of an RGBA PNG's first row, above which the filters see zeros."""
    data = zlib.decompressobj().decompress(image[image.index(b"IDAT") + 4 :])
    row = bytearray(data[1 : 1 + 4 * size_of(image)[0]])
    for at in range(4, len(row)):
        row[at] = (
            row[at] + {1: row[at - 4], 3: row[at - 4] // 2, 4: row[at - 4]}.get(data[0], 0)
        ) % 256
    return [tuple(row[at : at + 4]) for at in range(0, len(row), 4)]


def images_in(request):
    """The images of a chat-completions request."""
    return [base64.b64decode(one) for one in re.findall(rb';base64,([^"]*)', request.raw)]
