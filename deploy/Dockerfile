# From the repository's root: docker build --file deploy/Dockerfile --tag underwriting .
FROM python:3.11-slim-bookworm AS build
RUN python -m venv /opt/underwriting
COPY deploy/requirements.txt /source/
RUN /opt/underwriting/bin/pip install --no-cache-dir --no-deps --requirement /source/requirements.txt
COPY . /source
RUN /opt/underwriting/bin/pip install --no-cache-dir --no-deps /source

FROM python:3.11-slim-bookworm
# The code stays root's, so the running app cannot change it.
COPY --from=build /opt/underwriting /opt/underwriting
RUN useradd --uid 10001 --home-dir /var/lib/underwriting --create-home underwriting
ENV PATH=/opt/underwriting/bin:$PATH PYTHONUNBUFFERED=1 UNDERWRITING_HOME=/var/lib/underwriting
USER 10001
EXPOSE 8000
CMD ["gunicorn", "--config=python:underwriting.site.gunicorn", "--bind=0.0.0.0:8000"]
