from semchan.cli.main import run

run()
