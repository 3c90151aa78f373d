openapi: 3.0.3
info:
  title: rankgate
  version: "1"
paths: {}
