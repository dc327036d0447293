# yaml-language-server: $schema=@PREFIX@/share/siphon/siphon.schema.json
# Siphon's configuration: `man siphon.yaml` has every key. After a change:
#
#     sudo siphon test                 # tries each source and destination
#     sudo systemctl reload siphon
#
# Every user can read this file. Store passwords with `sudo siphon secret set NAME`.

# Keep these two when you paste in what `siphon init` wrote.
stateDir: /var/lib/siphon
keyFile: /etc/siphon/master.key

# This server's name in events and in the destination's ledger. The default is the host name.
#site: plant-7

destinations:
  warehouse:
    type: postgres
    dsn: { secret: warehouse }    # postgresql://siphon:PASSWORD@db.example/plant

#connections:
#  cmms:
#    source: { type: file, dir: /srv/exports }    # which the user siphon must be able to read
#    destination: warehouse
#    schedule: 5m
#    resources:
#      workorders:
#        path: "workorders-*.csv"
#        files: latest
#        key: id
#        output: { fields: auto }

# The web pages: `sudo siphon console` prints a link to them.
#console: { listen: "127.0.0.1:7470" }

# Where drift and health are reported, after `sudo siphon enroll`.
#home: { url: "https://home.example:8470" }

# Who is told of trouble. `sudo siphon test alerts` sends a trial.
#alerts:
#  - { type: email, smtp: "smtp://mail.example:587", from: siphon@example.org, to: [ops@example.org] }
