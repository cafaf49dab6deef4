kafka:
  bootstrap-servers: kafka.kafka.svc:9092
registry:
  url: http://schema-registry.kafka.svc:8081
