// The browser knows what each country is called.

import { all } from "./dom.js";

const countries = new Intl.DisplayNames("en", { type: "region" });
function nameCountries() {
  for (const select of all("[data-regions]")) {
    const { value } = select;
    const options = [...select.options].filter((option) => option.value);
    for (const option of options) option.textContent = countries.of(option.value);
    select.append(...options.sort((one, other) => one.text.localeCompare(other.text)));
    select.value = value;
  }
}
document.addEventListener("redrawn", nameCountries);
nameCountries();
