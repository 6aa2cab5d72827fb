import configparser

config = configparser.ConfigParser()
config.read("config.ini")
server, jobs = config["server"], config["jobs"]
scheme = "https" if server.getboolean("secure") else "http"
print(f"{scheme}://{server['host']}:{server.getint('port')}")
print(f"{jobs.getint('workers')} workers on {jobs['queue']}")
