"""Writing models for programs that run without Python."""

from linclass.export.firmware import ExportReport, export_c

__all__ = ["ExportReport", "export_c"]
