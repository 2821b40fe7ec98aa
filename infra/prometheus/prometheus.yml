rule_files: [alerts.yml]

scrape_configs:
  # Every API process reports the same figures for the whole service, so scrape one address.
  - job_name: matchreel
    authorization:
      credentials_file: metrics-token
    static_configs:
      - targets: ["api:8000"]
