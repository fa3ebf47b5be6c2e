#pragma once

typedef enum {
    EXPORT_LP,
    EXPORT_MPS,
} ExportFormat;
