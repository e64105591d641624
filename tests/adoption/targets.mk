.PHONY: docs-picture

# Makes docs/images/plan.png again, after a change to the page or to the example.
docs-picture: linter
	tests/tools/install adoption
	cd examples/etcd-migration/unsafe && ../../../dist/interlock plan migrate.yml -i inventory.ini --format html > ../../../dist/plan.html
	chromium --headless --no-sandbox --disable-gpu --no-proxy-server --host-resolver-rules='MAP * ~NOTFOUND' --user-data-dir=dist/chromium \
		--hide-scrollbars --run-all-compositor-stages-before-draw --virtual-time-budget=3000 --force-device-scale-factor=1.5 \
		--window-size=1360,690 --screenshot=docs/images/plan.png file://$(CURDIR)/dist/plan.html
