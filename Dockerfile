# UNBUILT: this recipe has never been through `docker build`. See docs/serving.md.
FROM python:3.12-slim

# serve,train runs a model on transformers; serve,train,vllm on vLLM; serve alone fronts a prompted judge's URL.
ARG EXTRAS=serve,train

# Triton compiles its GPU launchers on first use.
RUN apt-get update && apt-get install -y --no-install-recommends gcc libc6-dev && rm -rf /var/lib/apt/lists/*

COPY . /source
RUN pip install --no-cache-dir "/source[$EXTRAS]" && useradd --create-home judge
USER judge

EXPOSE 8080
HEALTHCHECK --start-period=10m \
    CMD ["python", "-c", "from urllib.request import urlopen; urlopen('http://127.0.0.1:8080/health')"]

# On this address it starts only if JUDGESMITH_SERVER_KEY is set.
ENTRYPOINT ["judgesmith", "serve", "--host", "0.0.0.0"]
CMD ["/judge"]
