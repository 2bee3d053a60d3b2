# Run inside the image by `make image`. Between them, these load every package that trim.sh cuts into.
set -eu
seamwatch check-config /config/assertions.yaml
SEAMWATCH_LEARNING__DETECTOR=ADWIN seamwatch serve &
server=$!
until python -c 'import urllib.request as r; r.urlopen("http://127.0.0.1:9464/readyz")' 2>/dev/null; do
  kill -0 $server
  sleep 1
done
seamwatch canary
kill $server
wait $server
python -c 'import seamwatch.lab.gate.statistics, seamwatch.lab.inject.estimates, seamwatch.runtime.kafka.faust_app'
echo "Its packages take $(du -sm /opt/seamwatch | cut -f1) MB."
