# A Neo4j for hetergraph, reachable only from this machine. docs/neo4j.md says how to use it.
services:
  neo4j:
    image: neo4j:5.26-community
    environment:
      NEO4J_AUTH: neo4j/${NEO4J_PASSWORD:?Set NEO4J_PASSWORD, to 8 characters or more with no slash}
      NEO4J_server_memory_heap_initial__size: 512m
      NEO4J_server_memory_heap_max__size: ${NEO4J_HEAP:-8g}
      NEO4J_dbms_usage__report_enabled: "false"
      NEO4J_client_allow__telemetry: "false"
    ports:
      - 127.0.0.1:7687:7687 # Bolt
      - 127.0.0.1:7474:7474 # Neo4j Browser
    volumes:
      - data:/data
    healthcheck:
      test: wget --quiet --spider http://localhost:7474
      interval: 5s
      retries: 30
    restart: unless-stopped

volumes:
  data:
