// What every page loads.
import "./actions.js";
import "./fragments.js";
