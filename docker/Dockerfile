# Build from the checkout's root: docker build -f docker/Dockerfile -t cohelm .
# pylsl's wheel carries liblsl only for glibc 2.35 or later, which rules out Alpine.
FROM python:3.13-slim-bookworm AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/cohelm \
    && /opt/cohelm/bin/pip install --no-cache-dir --only-binary=:all: .

FROM python:3.13-slim-bookworm
COPY --from=build /opt/cohelm /opt/cohelm
COPY docker/healthcheck.py /opt/healthcheck.py
RUN useradd --uid 1000 --create-home cohelm \
    && install -d -o cohelm -g cohelm /data
ENV PATH="/opt/cohelm/bin:$PATH"
USER 1000:1000
WORKDIR /data
VOLUME /data
EXPOSE 8577
HEALTHCHECK --interval=15s --timeout=10s --start-period=120s \
    CMD ["python", "/opt/healthcheck.py", "http://127.0.0.1:8577/api/status", "/data/token"]
ENTRYPOINT ["cohelm"]
CMD ["serve", "--data=/data", "--listen=0.0.0.0"]
