"""Formats that are known but not read, so that a sound file is not called damaged."""

import contextlib
import zlib

from latticeseg._support.errors import LatticesegError

READ = "PNG, JPEG, TIFF, BMP, GIF, WebP, JPEG 2000, AVIF, PNM or .npy"
SUFFIXES = (
    *(".dcm", ".dicom", ".nii", ".nii.gz", ".nrrd", ".mha", ".heic", ".heif", ".hif", ".jxl", ".exr", ".psd"),
    *(".fits", ".czi", ".nd2", ".lif", ".mrc", ".tga", ".qoi", ".npz"),
)

_SIGNATURES: dict[str, list[tuple[int, bytes]]] = {
    "DICOM": [(128, b"DICM"), (0, b"\x08\0\x05\0"), (0, b"\x08\0\x08\0"), (0, b"\x08\0\x16\0")],
    "NIfTI": [(344, b"n+1\0"), (344, b"ni1\0"), (4, b"n+2\0"), (4, b"ni2\0")],
    "HEIC": [(4, b"ftyp" + brand) for brand in (b"hei", b"hev", b"mif1", b"msf1")],
    "JPEG XL": [(0, b"\xff\x0a"), (4, b"JXL ")],
    "OpenEXR": [(0, b"v/1\x01")],
    "Photoshop": [(0, b"8BPS")],
    "FITS": [(0, b"SIMPLE  =")],
    "HDF5": [(0, b"\x89HDF"), (512, b"\x89HDF")],
    "NRRD": [(0, b"NRRD000")],
    "MetaImage": [(0, b"ObjectType")],
    "MRC": [(208, b"MAP ")],
    "CZI": [(0, b"ZISRAWFILE")],
    "ND2": [(0, b"\xda\xce\xbe\x0a")],
    "QOI": [(0, b"qoif")],
    "PDF": [(0, b"%PDF-")],
    "ZIP or .npz": [(0, b"PK\x03\x04")],
}


def format_of(head: bytes) -> str | None:
    """The name of the format that a file's first bytes show, if it is one of these."""
    if head.startswith(b"\x1f\x8b"):
        with contextlib.suppress(zlib.error):
            head = zlib.decompressobj(wbits=31).decompress(head, len(head) + 1024)
    found = (
        name for name, marks in _SIGNATURES.items() if any(head.startswith(mark, at) for at, mark in marks)
    )
    return next(found, None)


def refusal(head: bytes) -> LatticesegError:
    if name := format_of(head):
        return LatticesegError(f"the {name} format is not read; convert it to {READ}")
    return LatticesegError(f"it is not an image in a format that is read; use {READ}")
