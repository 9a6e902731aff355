"""Tells a raw ARINC 717 recording, which cannot be decoded without its aircraft's frame layout."""

import numpy as np

_SYNC_WORDS = (0o1107, 0o2670, 0o5107, 0o6670)  # one for each second of a frame
_WORDS_A_SECOND = (32, 64, 128, 256, 512, 1024, 2048)
_SEARCHED_BYTES = 2**17


def recognises(data: bytes) -> bool:
    """Words may be packed or padded to 16 bits, in either order of bytes and of bits."""
    head = np.frombuffer(data, np.uint8, min(len(data), _SEARCHED_BYTES) // 2 * 2)
    for octets in (head, head.reshape(-1, 2)[:, ::-1].ravel()):
        for bits in (np.unpackbits(octets), np.unpackbits(octets, bitorder="little")):
            words = np.zeros(max(0, len(bits) - 11), dtype=np.uint16)
            for place in range(12):
                words |= bits[place : place + len(words)].astype(np.uint16) << place
            mirrored = tuple(int(f"{word:012b}"[::-1], 2) for word in _SYNC_WORDS)
            for sync in (_SYNC_WORDS, mirrored):
                places = [set(np.flatnonzero(words == word).tolist()) for word in sync]
                if any(
                    all(start + second * rate * width in places[second] for second in (1, 2, 3))
                    for start in places[0]
                    for rate in _WORDS_A_SECOND
                    for width in (12, 16)
                ):
                    return True
    return False
