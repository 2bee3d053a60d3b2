# From the repository's root: make image
FROM python:3.11-slim AS build
WORKDIR /build
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY src src
RUN python -m venv --without-pip /opt/seamwatch
# The package's extras, with commas between them, such as msk.
ARG EXTRAS=""
RUN pip --python /opt/seamwatch/bin/python install --no-cache-dir --constraint constraints.txt ".${EXTRAS:+[$EXTRAS]}"
COPY deploy/trim.sh ./
RUN sh trim.sh /opt/seamwatch/lib/python3.11/site-packages

FROM python:3.11-slim
COPY --from=build /opt/seamwatch /opt/seamwatch
RUN install -d -o 65532 -g 65532 /var/lib/seamwatch
USER 65532:65532
ENV PATH=/opt/seamwatch/bin:$PATH
ENV PYTHONUNBUFFERED=1
ENV SEAMWATCH_EMBEDDED__DATA_DIR=/var/lib/seamwatch
ENV SEAMWATCH_RECEIVER__GRPC=0.0.0.0:4317
ENV SEAMWATCH_RECEIVER__HTTP=0.0.0.0:4318
ENV SEAMWATCH_WEB__ADDRESS=0.0.0.0:9464
EXPOSE 4317 4318 9464
ENTRYPOINT ["seamwatch"]
CMD ["serve"]
