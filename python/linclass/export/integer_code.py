"""The C functions of the integer export."""

from linclass.export.c_source import Templates, float_fields, smallest_integers, table, type_name
from linclass.export.quantization import FeatureScale, IntegerModel
from linclass.export.rows import Rows


def integer_code(templates: Templates, rows: Rows, model: IntegerModel) -> list[str]:
    """The feature quantizer, scores and labels."""
    input_name = type_name(model.weights.dtype)
    decision = "integer_multiclass" if rows.kind == "multiclass" else "integer_thresholded"
    quantizer = _float_quantizer if model.scale.centers.dtype.kind == "f" else _integer_quantizer
    return [
        *quantizer(templates, model.scale, input_name),
        templates.fill(
            "integer_scores",
            input=input_name,
            sum=type_name(model.bias.dtype),
            weights=table(model.weights),
            bias=table(model.bias),
        ),
        templates.fill(decision, input=input_name, beats=rows.beats),
    ]


def _float_quantizer(templates: Templates, scale: FeatureScale, input_name: str) -> list[str]:
    fields = float_fields(scale.centers.dtype)
    return [
        templates.fill("float_bits", **fields),
        templates.fill("finite", **fields),
        templates.fill(
            "quantize_float",
            **fields,
            input=input_name,
            levels=scale.levels,
            centers=table(scale.centers),
            gains=table(scale.gains),
        ),
    ]


def _integer_quantizer(templates: Templates, scale: FeatureScale, input_name: str) -> list[str]:
    centers, radii = smallest_integers(scale.centers), smallest_integers(scale.radii)
    fits_uint32 = int(radii.max()) * (scale.levels + 1) < 2**32
    return [
        templates.fill(
            "quantize_integer",
            type=type_name(scale.centers.dtype),
            input=input_name,
            levels=scale.levels,
            center=type_name(centers.dtype),
            centers=table(centers),
            radius=type_name(radii.dtype),
            radii=table(radii),
            product="uint32_t" if fits_uint32 else "uint64_t",
        )
    ]
