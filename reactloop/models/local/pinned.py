"""The exact files of the models that we know by name, so that everyone runs what was measured."""

from dataclasses import dataclass

DEFAULT = "HuggingFaceTB/SmolLM3-3B"
SMALLER = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
SMALLEST = "HuggingFaceTB/SmolLM2-135M-Instruct"
ENCODER = "Xenova/all-MiniLM-L6-v2"


@dataclass(frozen=True)
class File:
    """A file on the Hugging Face hub. A size or a checksum that is not known is not checked."""

    repo: str
    commit: str  # not a branch, whose files can change
    name: str
    size: int = 0
    sha256: str = ""


@dataclass(frozen=True)
class Weights:
    """A model as its publisher offers it, and what converting it to a GGUF file takes."""

    files: list[File]
    quantisation: str
    converted_bytes: int


def files_in(repo: str, commit: str, table: str) -> list[File]:
    """Return the files of a table in which each line holds a name, a size and a checksum."""
    rows = [line.split() for line in table.strip().splitlines()]
    return [File(repo, commit, name, int(size), sha256) for name, size, sha256 in rows]


# GGUF files that need no converting.
READY = {
    DEFAULT: File(
        "ggml-org/SmolLM3-3B-GGUF",
        "4965cb60b150737b68a0408c36aeefb65078f894",
        "SmolLM3-Q4_K_M.gguf",
        1_915_305_312,
        "8334b850b7bd46238c16b0c550df2138f0889bf433809008cc17a8b05761863e",
    )
}

DEFAULT_TABLE = """
config.json 1915 c72b1031274ff4626e434d0019e88e95a767460135db9ee492eb80652b786af1
tokenizer.json 17208819 7b6a500b662a34eb3f0374db856ba4ad7de4c81040571d78dc0d357238930005
tokenizer_config.json 50387 59a64b39f05ee0acf7479bbccf99a44d9e481c1a4a494eb03838ae3c35eb29be
model-00001-of-00002.safetensors 4966315264 e5eed4113a925264c33e3cdf76cd9f547c06a207ef2270914a7274a2bf685ffd
model-00002-of-00002.safetensors 1183919744 6c3ad90646457295723e4da5ee8afac47006e20407b122df5174693dd8d68a43
"""
SMALLER_TABLE = """
config.json 908 994f50b16abb4ae00880baefe03c10260b5bd608d2bf586f7056ca05a534feea
tokenizer.json 2104556 9ca9acddb6525a194ec8ac7a87f24fbba7232a9a15ffa1af0c1224fcd888e47c
tokenizer_config.json 3764 4ec77d44f62efeb38d7e044a1db318f6a939438425312dfa333b8382dbad98df
model.safetensors 3422777952 f55217be716b6a997b97b9d8d7eb6fad02e00858f5010ec24f64603c3a98a0e8
"""
SMALLEST_TABLE = """
config.json 861 8eb740e8bbe4cff95ea7b4588d17a2432deb16e8075bc5828ff7ba9be94d982a
tokenizer.json 2104556 9ca9acddb6525a194ec8ac7a87f24fbba7232a9a15ffa1af0c1224fcd888e47c
tokenizer_config.json 3764 4ec77d44f62efeb38d7e044a1db318f6a939438425312dfa333b8382dbad98df
model.safetensors 269060552 5af571cbf074e6d21a03528d2330792e532ca608f24ac70a143f6b369968ab8c
"""
ENCODER_TABLE = """
tokenizer.json 711661 da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0
onnx/model_quantized.onnx 22972370 afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1
"""

WEIGHTS = {
    DEFAULT: Weights(
        files_in(DEFAULT, "fcdab600285a1a9288ed2b08a38e2499bb9cca79", DEFAULT_TABLE),
        quantisation="Q4_K_M",
        converted_bytes=1_920_000_000,
    ),
    SMALLER: Weights(
        files_in(SMALLER, "31b70e2e869a7173562077fd711b654946d38674", SMALLER_TABLE),
        quantisation="Q8_0",
        converted_bytes=1_830_000_000,
    ),
    SMALLEST: Weights(
        files_in(SMALLEST, "12fd25f77366fa6b3b4b768ec3050bf629380bac", SMALLEST_TABLE),
        quantisation="Q8_0",
        converted_bytes=150_000_000,
    ),
}
ENCODER_FILES = files_in(ENCODER, "751bff37182d3f1213fa05d7196b954e230abad9", ENCODER_TABLE)
