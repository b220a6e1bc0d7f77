# Written by `sutler compose`. Put changes of your own in docker-compose.override.yml.
services:
  server:
    image: sutler:c6a8397b06ef
    pull_policy: never
    init: true
    restart: unless-stopped
    cap_drop: [ALL]
    security_opt: ['no-new-privileges:true']
    build:
      context: .
      dockerfile: server/Dockerfile
      args: {USER_ID: '1000', MEMBERS: medical-team shelter-team air-wing navy warehouse port-depot sela amara tomas mei jonah ines}
    command: [server, ., --listen, '0.0.0.0', --port, '${SUTLER_XMPP_PORT:-15222}']
    ports: ['${SUTLER_LISTEN:-127.0.0.1}:${SUTLER_XMPP_PORT:-15222}:${SUTLER_XMPP_PORT:-15222}']
    healthcheck:
      test: [CMD, sutler, health, .]
      interval: '5s'
      timeout: '20s'
      start_period: '60s'
    volumes:
    - {type: bind, source: ./examples/starter/coalition.toml, target: /coalition/coalition.toml, read_only: true}
    - server:/coalition/state
    - public:/coalition/state/public
    - secret-medical-team:/coalition/state/secrets/medical-team
    - secret-shelter-team:/coalition/state/secrets/shelter-team
    - secret-air-wing:/coalition/state/secrets/air-wing
    - secret-navy:/coalition/state/secrets/navy
    - secret-warehouse:/coalition/state/secrets/warehouse
    - secret-port-depot:/coalition/state/secrets/port-depot
    - secret-sela:/coalition/state/secrets/sela
    - secret-amara:/coalition/state/secrets/amara
    - secret-tomas:/coalition/state/secrets/tomas
    - secret-mei:/coalition/state/secrets/mei
    - secret-jonah:/coalition/state/secrets/jonah
    - secret-ines:/coalition/state/secrets/ines
  medical-team:
    image: sutler:c6a8397b06ef
    pull_policy: never
    init: true
    restart: unless-stopped
    cap_drop: [ALL]
    security_opt: ['no-new-privileges:true']
    command: [run, ., medical-team, --wait, '600']
    environment: {SUTLER_HOST: server}
    depends_on:
      server: {condition: service_healthy}
    volumes:
    - {type: bind, source: ./examples/starter/coalition.toml, target: /coalition/coalition.toml, read_only: true}
    - {type: bind, source: ./examples/starter/members/medical-team.toml, target: /coalition/members/medical-team.toml, read_only: true}
    - {type: bind, source: ./examples/starter/plans/medical.csv, target: /coalition/plans/medical.csv, read_only: true}
    - public:/coalition/state/public:ro
    - secret-medical-team:/coalition/state/secrets/medical-team:ro
    - journal-medical-team:/coalition/state/journals/medical-team
  shelter-team:
    image: sutler:c6a8397b06ef
    pull_policy: never
    init: true
    restart: unless-stopped
    cap_drop: [ALL]
    security_opt: ['no-new-privileges:true']
    command: [run, ., shelter-team, --wait, '600']
    environment: {SUTLER_HOST: server}
    depends_on:
      server: {condition: service_healthy}
    volumes:
    - {type: bind, source: ./examples/starter/coalition.toml, target: /coalition/coalition.toml, read_only: true}
    - {type: bind, source: ./examples/starter/members/shelter-team.toml, target: /coalition/members/shelter-team.toml, read_only: true}
    - {type: bind, source: ./examples/starter/plans/shelter.csv, target: /coalition/plans/shelter.csv, read_only: true}
    - public:/coalition/state/public:ro
    - secret-shelter-team:/coalition/state/secrets/shelter-team:ro
    - journal-shelter-team:/coalition/state/journals/shelter-team
  air-wing:
    image: sutler:c6a8397b06ef
    pull_policy: never
    init: true
    restart: unless-stopped
    cap_drop: [ALL]
    security_opt: ['no-new-privileges:true']
    command: [run, ., air-wing, --wait, '600']
    environment: {SUTLER_HOST: server}
    depends_on:
      server: {condition: service_healthy}
    volumes:
    - {type: bind, source: ./examples/starter/coalition.toml, target: /coalition/coalition.toml, read_only: true}
    - {type: bind, source: ./examples/starter/members/air-wing.toml, target: /coalition/members/air-wing.toml, read_only: true}
    - public:/coalition/state/public:ro
    - secret-air-wing:/coalition/state/secrets/air-wing:ro
    - journal-air-wing:/coalition/state/journals/air-wing
  navy:
    image: sutler:c6a8397b06ef
    pull_policy: never
    init: true
    restart: unless-stopped
    cap_drop: [ALL]
    security_opt: ['no-new-privileges:true']
    command: [run, ., navy, --wait, '600']
    environment: {SUTLER_HOST: server}
    depends_on:
      server: {condition: service_healthy}
    volumes:
    - {type: bind, source: ./examples/starter/coalition.toml, target: /coalition/coalition.toml, read_only: true}
    - {type: bind, source: ./examples/starter/members/navy.toml, target: /coalition/members/navy.toml, read_only: true}
    - public:/coalition/state/public:ro
    - secret-navy:/coalition/state/secrets/navy:ro
    - journal-navy:/coalition/state/journals/navy
  warehouse:
    image: sutler:c6a8397b06ef
    pull_policy: never
    init: true
    restart: unless-stopped
    cap_drop: [ALL]
    security_opt: ['no-new-privileges:true']
    command: [run, ., warehouse, --wait, '600']
    environment: {SUTLER_HOST: server}
    depends_on:
      server: {condition: service_healthy}
    volumes:
    - {type: bind, source: ./examples/starter/coalition.toml, target: /coalition/coalition.toml, read_only: true}
    - {type: bind, source: ./examples/starter/members/warehouse.toml, target: /coalition/members/warehouse.toml, read_only: true}
    - public:/coalition/state/public:ro
    - secret-warehouse:/coalition/state/secrets/warehouse:ro
    - journal-warehouse:/coalition/state/journals/warehouse
  port-depot:
    image: sutler:c6a8397b06ef
    pull_policy: never
    init: true
    restart: unless-stopped
    cap_drop: [ALL]
    security_opt: ['no-new-privileges:true']
    command: [run, ., port-depot, --wait, '600']
    environment: {SUTLER_HOST: server}
    depends_on:
      server: {condition: service_healthy}
    volumes:
    - {type: bind, source: ./examples/starter/coalition.toml, target: /coalition/coalition.toml, read_only: true}
    - {type: bind, source: ./examples/starter/members/port-depot.toml, target: /coalition/members/port-depot.toml, read_only: true}
    - public:/coalition/state/public:ro
    - secret-port-depot:/coalition/state/secrets/port-depot:ro
    - journal-port-depot:/coalition/state/journals/port-depot
  sela:
    image: sutler:c6a8397b06ef
    pull_policy: never
    init: true
    restart: unless-stopped
    cap_drop: [ALL]
    security_opt: ['no-new-privileges:true']
    command: [run, ., sela, --wait, '600']
    environment: {SUTLER_HOST: server}
    depends_on:
      server: {condition: service_healthy}
    volumes:
    - {type: bind, source: ./examples/starter/coalition.toml, target: /coalition/coalition.toml, read_only: true}
    - {type: bind, source: ./examples/starter/members/sela.toml, target: /coalition/members/sela.toml, read_only: true}
    - public:/coalition/state/public:ro
    - secret-sela:/coalition/state/secrets/sela:ro
    - journal-sela:/coalition/state/journals/sela
  amara:
    image: sutler:c6a8397b06ef
    pull_policy: never
    init: true
    restart: unless-stopped
    cap_drop: [ALL]
    security_opt: ['no-new-privileges:true']
    command: [run, ., amara, --wait, '600']
    environment: {SUTLER_HOST: server}
    depends_on:
      server: {condition: service_healthy}
    volumes:
    - {type: bind, source: ./examples/starter/coalition.toml, target: /coalition/coalition.toml, read_only: true}
    - {type: bind, source: ./examples/starter/members/amara.toml, target: /coalition/members/amara.toml, read_only: true}
    - public:/coalition/state/public:ro
    - secret-amara:/coalition/state/secrets/amara:ro
    - journal-amara:/coalition/state/journals/amara
  tomas:
    image: sutler:c6a8397b06ef
    pull_policy: never
    init: true
    restart: unless-stopped
    cap_drop: [ALL]
    security_opt: ['no-new-privileges:true']
    command: [run, ., tomas, --wait, '600']
    environment: {SUTLER_HOST: server}
    depends_on:
      server: {condition: service_healthy}
    volumes:
    - {type: bind, source: ./examples/starter/coalition.toml, target: /coalition/coalition.toml, read_only: true}
    - {type: bind, source: ./examples/starter/members/tomas.toml, target: /coalition/members/tomas.toml, read_only: true}
    - public:/coalition/state/public:ro
    - secret-tomas:/coalition/state/secrets/tomas:ro
    - journal-tomas:/coalition/state/journals/tomas
  mei:
    image: sutler:c6a8397b06ef
    pull_policy: never
    init: true
    restart: unless-stopped
    cap_drop: [ALL]
    security_opt: ['no-new-privileges:true']
    command: [run, ., mei, --wait, '600']
    environment: {SUTLER_HOST: server}
    depends_on:
      server: {condition: service_healthy}
    volumes:
    - {type: bind, source: ./examples/starter/coalition.toml, target: /coalition/coalition.toml, read_only: true}
    - {type: bind, source: ./examples/starter/members/mei.toml, target: /coalition/members/mei.toml, read_only: true}
    - public:/coalition/state/public:ro
    - secret-mei:/coalition/state/secrets/mei:ro
    - journal-mei:/coalition/state/journals/mei
  jonah:
    image: sutler:c6a8397b06ef
    pull_policy: never
    init: true
    restart: unless-stopped
    cap_drop: [ALL]
    security_opt: ['no-new-privileges:true']
    command: [run, ., jonah, --wait, '600']
    environment: {SUTLER_HOST: server}
    depends_on:
      server: {condition: service_healthy}
    volumes:
    - {type: bind, source: ./examples/starter/coalition.toml, target: /coalition/coalition.toml, read_only: true}
    - {type: bind, source: ./examples/starter/members/jonah.toml, target: /coalition/members/jonah.toml, read_only: true}
    - public:/coalition/state/public:ro
    - secret-jonah:/coalition/state/secrets/jonah:ro
    - journal-jonah:/coalition/state/journals/jonah
  ines:
    image: sutler:c6a8397b06ef
    pull_policy: never
    init: true
    restart: unless-stopped
    cap_drop: [ALL]
    security_opt: ['no-new-privileges:true']
    command: [run, ., ines, --wait, '600']
    environment: {SUTLER_HOST: server}
    depends_on:
      server: {condition: service_healthy}
    volumes:
    - {type: bind, source: ./examples/starter/coalition.toml, target: /coalition/coalition.toml, read_only: true}
    - {type: bind, source: ./examples/starter/members/ines.toml, target: /coalition/members/ines.toml, read_only: true}
    - public:/coalition/state/public:ro
    - secret-ines:/coalition/state/secrets/ines:ro
    - journal-ines:/coalition/state/journals/ines
  dashboard:
    image: sutler:c6a8397b06ef
    pull_policy: never
    init: true
    restart: unless-stopped
    cap_drop: [ALL]
    security_opt: ['no-new-privileges:true']
    command: [dashboard, ., --listen, '0.0.0.0', --port, '${SUTLER_DASHBOARD_PORT:-8642}']
    ports: ['127.0.0.1:${SUTLER_DASHBOARD_PORT:-8642}:${SUTLER_DASHBOARD_PORT:-8642}']
    networks: [dashboard]
    depends_on: [server]
    volumes:
    - {type: bind, source: ./examples/starter/coalition.toml, target: /coalition/coalition.toml, read_only: true}
    - journal-medical-team:/coalition/state/journals/medical-team
    - journal-shelter-team:/coalition/state/journals/shelter-team
    - journal-air-wing:/coalition/state/journals/air-wing
    - journal-navy:/coalition/state/journals/navy
    - journal-warehouse:/coalition/state/journals/warehouse
    - journal-port-depot:/coalition/state/journals/port-depot
    - journal-sela:/coalition/state/journals/sela
    - journal-amara:/coalition/state/journals/amara
    - journal-tomas:/coalition/state/journals/tomas
    - journal-mei:/coalition/state/journals/mei
    - journal-jonah:/coalition/state/journals/jonah
    - journal-ines:/coalition/state/journals/ines
networks:
  dashboard: {}
volumes:
  server: {}
  public: {}
  secret-medical-team: {}
  journal-medical-team: {}
  secret-shelter-team: {}
  journal-shelter-team: {}
  secret-air-wing: {}
  journal-air-wing: {}
  secret-navy: {}
  journal-navy: {}
  secret-warehouse: {}
  journal-warehouse: {}
  secret-port-depot: {}
  journal-port-depot: {}
  secret-sela: {}
  journal-sela: {}
  secret-amara: {}
  journal-amara: {}
  secret-tomas: {}
  journal-tomas: {}
  secret-mei: {}
  journal-mei: {}
  secret-jonah: {}
  journal-jonah: {}
  secret-ines: {}
  journal-ines: {}
