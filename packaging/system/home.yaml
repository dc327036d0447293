# Only for the one server that receives the reports of a fleet: see `man siphon.yaml`. Then:
#
#     sudo siphon home init
#     sudo systemctl enable --now siphon-home

dir: /var/lib/siphon-home/ca

# The names by which sites reach this server, on port 8470.
#hostnames: [home.example]

# Its Postgres database. Make the file with
#     sudo install -m 640 -g siphon-home /dev/null /etc/siphon/home.dsn
#dsn: { file: /etc/siphon/home.dsn }

# Who is told of trouble at the sites. `sudo siphon home test` sends a trial.
#alerts:
#  - { type: email, smtp: "smtp://mail.example:587", from: siphon@example.org, to: [ops@example.org] }
