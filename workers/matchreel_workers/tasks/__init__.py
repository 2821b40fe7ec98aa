"""Every task module is listed here, so that workers import it. Keep their imports light."""

TASK_MODULES = [f"{__name__}.{module}" for module in ("advance", "analyse", "fetch")]
