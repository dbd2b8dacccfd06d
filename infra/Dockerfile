# One image for the head, the workers, MLflow and the nightly task. Build from the repository's root.
FROM python:3.11-slim

ARG TORCH=cpu
ENV PATH=/opt/venv/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    PIP_NO_CACHE_DIR=1 \
    UV_NO_CACHE=1 \
    RAY_USAGE_STATS_ENABLED=0 \
    MLFLOW_DISABLE_TELEMETRY=true

# A head that starts here runs `ray job submit jobs/...` with no upload.
WORKDIR /opt/raysrl

# Installing compiles the CPU kernels. Without a compiler, labelling is about half as fast.
RUN command -v cc || (apt-get update && apt-get install --yes --no-install-recommends gcc libc6-dev)

COPY scripts scripts
RUN python -m venv /opt/venv && scripts/install-torch /opt/venv/bin/python "$TORCH"

COPY pyproject.toml hatch_build.py README.md LICENSE ./
COPY raysrl raysrl
COPY jobs jobs
COPY tune_spaces tune_spaces
# MLflow's server refuses a database of another version, so raising this needs the runbook's migration.
RUN /opt/venv/bin/pip install '.[postgres]' mlflow==3.19.0

# The image has no git history, so MLflow's runs take their commit from here.
ARG COMMIT
ENV RAYSRL_COMMIT=$COMMIT
