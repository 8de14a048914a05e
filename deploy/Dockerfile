# Built from the repository's root: docker build -f deploy/Dockerfile -t onefold .
FROM python:3.11-slim AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md ./
COPY libs libs
COPY services services
RUN python -m venv /opt/onefold \
    && /opt/onefold/bin/pip install --no-cache-dir --constraint constraints.txt . \
    && /opt/onefold/bin/pip uninstall --yes pip setuptools

FROM python:3.11-slim
RUN useradd --uid 10001 --user-group --home-dir /data onefold \
    && install -d -o onefold -g onefold /data /data/sources
COPY --from=build /opt/onefold /opt/onefold
ENV PATH=/opt/onefold/bin:$PATH PYTHONUNBUFFERED=1 ONEFOLD_DATA_DIR=/data
USER 10001:10001
WORKDIR /data
EXPOSE 8000 9000
CMD ["onefold", "--help"]
